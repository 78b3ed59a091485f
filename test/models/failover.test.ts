import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { calling } from "../support/server.ts";
import { EXPIRED_LOGIN, PNG, passTime, SIDES, SPARE, startCodex, startSide, WORKER } from "./support.ts";

/** A move that waited for Pi's retry would outlast the test. */
const SLOW_RETRY = { retry: { baseDelayMs: 600_000, maxAgentDelayMs: 600_000, provider: { maxRetries: 2 } } };
const LOOK = calling("bash", { command: "echo half" });

const VENDORS = {
	anthropic: { models: [{ id: "claude", api: "anthropic-messages" }] },
	alibaba: { api: "openai-completions", models: [{ id: "qwen" }] },
	xai: { models: [{ id: "grok", api: "openai-responses" }] },
};
const anthropic = (status, type, message) => ({ status, error: { type: "error", error: { type, message } } });
const frame = (data) => `data: ${JSON.stringify(data)}\n\n`;
const BEGUN = frame({ choices: [{ index: 0, delta: { content: "So far" } }] });

// biome-ignore format: one row a line
const FAULTS = [
	["DeepSeek lacks resources", "deepseek/deepseek-flash", { text: "So", finish: "insufficient_system_resource" }, /broke off/],
	["DeepSeek aborts", "deepseek/deepseek-flash", { text: "So", finish: "aborted" }, /broke off/],
	["DeepSeek's balance is gone", "deepseek/deepseek-flash", { status: 402, error: "Insufficient Balance" }, /out of credit/],
	["Anthropic's extra usage is gone", "anthropic/claude", anthropic(400, "invalid_request_error", "You're out of extra usage."), /out of credit/],
	["Anthropic's login expired", "anthropic/claude", anthropic(401, "authentication_error", "OAuth token has expired."), /\/login anthropic/],
	["Anthropic retired the model", "anthropic/claude", anthropic(404, "not_found_error", "model: claude"), /edit (roles\.routine|the agent's file)/],
	["Anthropic is overloaded", "anthropic/claude", anthropic(529, "overloaded_error", "Overloaded"), /unavailable \(529/],
	["Alibaba is owed money", "alibaba/qwen", { status: 400, error: { error: { code: "Arrearage", message: "Access denied, please make sure your account is in good standing." } } }, /out of credit/],
	["xAI's credits are spent", "xai/grok", { status: 403, error: { code: "The caller does not have permission", error: "Your team has used all available credits." } }, /check the account/],
	["a gateway sends an error frame", "acme/worker", { raw: [BEGUN, frame({ error: { message: "上游出错", code: "E1" } })] }, /broke off/],
	["a gateway ends inside a frame", "acme/worker", { raw: [BEGUN, 'data: {"choices":[{"del'] }, /broke off/],
	["a gateway sends a page of HTML", "acme/worker", { raw: ["<html><body>Sign in</body></html>"] }, /broke off/],
	["a gateway asks for a long wait", "acme/worker", { status: 429, headers: { "retry-after": "50" } }, /usage limit \(429/],
];

describe.each(SIDES)("through %s", (side) => {
	function expectMoved({ isDone, said, lines }, cause) {
		expect([isDone, said]).toEqual([true, expect.stringMatching(cause)]);
		expect(said).not.toMatch(/[{}]/);
		if (side === "tiller/auto") expect(lines).toEqual([expect.stringMatching(/^.{20,70}$/)]);
	}

	test.each(FAULTS)("the spare answers at once when %s, and the model rests", async (_, model, reply, cause) => {
		const id = model.split("/")[1];
		const pi = await startSide(side, [`${model}:off`, SPARE], { providers: VENDORS, settings: SLOW_RETRY });
		const result = await pi.run({ [id]: [reply] });
		expect(result.asked).toEqual([id, "spare"]);
		expectMoved(result, cause);
		expect(result.requests[1].body.reasoning_effort).toBe("high");
		expect(result.requests[1].messages.map(({ role }) => role)).not.toContain("assistant");
		expect((await pi.run()).asked).toEqual(["spare"]);
	});

	test("the spare answers when Codex gives a 503 whose text has no status", async () => {
		const codex = await startCodex();
		const pi = await startSide(side, ["codex/gpt:off", SPARE], {
			providers: { codex: codex.provider },
			settings: SLOW_RETRY,
		});
		expectMoved(await pi.run(), /unavailable \(503/);
		expect([(await pi.run()).asked, codex.requests]).toEqual([["spare"], 1]);
	});

	test("the spare answers when a login cannot be refreshed", async () => {
		const pi = await startSide(side, ["plan/claude:off", SPARE], { ...EXPIRED_LOGIN, settings: SLOW_RETRY });
		expectMoved(await pi.run(), /\/login plan/);
	});

	test.each([WORKER, "deepseek/deepseek-flash:high"])(
		"%s is nudged once, and a second empty reply moves",
		async (model) => {
			const id = model.split(/[/:]/)[1];
			// The opening would add a request of its own.
			const pi = await startSide(side, [model, SPARE], { agentFiles: { "pi-dsh-optimizer.json": { opening: "off" } } });
			const result = await pi.run({ [id]: () => "", spare: [""] });
			expect(result.asked).toEqual([id, id, "spare", "spare"]);
			expectMoved(result, /two empty replies/);
		},
	);

	test("a plain 400 moves this task only, and the spare gets the work done so far", async () => {
		const pi = await startSide(side, [WORKER, SPARE]);
		const result = await pi.run({
			worker: [LOOK, { status: 400, error: "Unknown field stream_options.include_usage" }],
		});
		expectMoved(result, /rejected the request \(400/);
		expect(result.requests[2]).toMatchObject({ model: "spare", messages: result.requests[1].messages });
		expect((await pi.run({}, "Add a --verbose flag to the export command")).asked).toEqual(["worker"]);
	});

	test.each([
		{ status: 400, error: "Content Exists Risk" },
		{
			status: 400,
			error: { error: { code: "data_inspection_failed", message: "Input data may contain inappropriate content." } },
		},
		{ status: 403, error: "acme/worker requires moderation. Your input was flagged." },
		{ text: "So", finish: "content_filter" },
	])("a refusal on content is reported and never routed around: %j", async (refusal) => {
		const pi = await startSide(side, [WORKER, SPARE]);
		const { asked, isDone, said } = await pi.run({ worker: [refusal] });
		expect([asked, isDone, said]).toEqual([["worker"], false, expect.stringMatching(/content|flagged/i)]);
		expect((await pi.run()).asked).toEqual(["worker"]);
	});

	test("a failed command, a runaway and an abort are no faults", async () => {
		const pi = await startSide(side, [WORKER, SPARE]);
		const runaway = await pi.run({ worker: () => calling("bash", { command: "echo 503 rate limit; exit 1" }) });
		expect([new Set(runaway.asked), runaway.isDone]).toEqual([new Set(["worker"]), false]);
		const abort = () => {
			void pi.session.abort();
			return { hang: true };
		};
		expect((await pi.run({ worker: abort })).asked).toEqual(["worker"]);
		expect((await pi.run()).asked).toEqual(["worker"]);
	});

	test("an overflow is compacted on the same model", async () => {
		const pi = await startSide(side, [WORKER, SPARE], { settings: { compaction: { keepRecentTokens: 1 } } });
		const { asked, isDone } = await pi.run({
			worker: [LOOK, { status: 400, error: "maximum context length is 9 tokens" }],
		});
		expect([new Set(asked), asked.length > 3, isDone]).toEqual([new Set(["worker"]), true, true]);
	});

	test("a summary that fails after an overflow does not end the task", async () => {
		const pi = await startSide(side, [WORKER, SPARE], { settings: { compaction: { keepRecentTokens: 1 } } });
		const overflow = { status: 400, error: "maximum context length is 9 tokens" };
		const { asked, isDone } = await pi.run({ worker: [LOOK, overflow, { status: 402 }, { status: 402 }] });
		expect([asked.at(-1), isDone]).toEqual(["spare", true]);
	});

	test("a 429 with a short Retry-After is waited out once", async () => {
		const pi = await startSide(side, [WORKER, SPARE], { settings: SLOW_RETRY });
		const busy = { status: 429, headers: { "retry-after": "0.2" } };
		const { requests, asked, lines } = await pi.run({ worker: [busy] });
		expect([asked, lines, requests[1].at - requests[0].at > 150]).toEqual([["worker", "worker"], [], true]);
		expect((await pi.run({ worker: [busy, busy] })).asked).toEqual(["worker", "worker", "spare"]);
	});

	const inAnHour = String(Math.floor(Date.now() / 1000) + 3600);
	test.each([
		["five minutes", 300, {}],
		["Retry-After", 40, { "retry-after": "40" }],
		["a date in Retry-After", 3600, { "retry-after": new Date(inAnHour * 1000).toUTCString() }],
		[
			"Anthropic's reset",
			3600,
			{ "anthropic-ratelimit-unified-status": "rejected", "anthropic-ratelimit-unified-reset": inAnHour },
		],
		["Codex's reset", 3600, { "x-codex-primary-used-percent": "100", "x-codex-primary-reset-at": inAnHour }],
	])("a model rests for %s", async (_, seconds, headers) => {
		const pi = await startSide(side, [WORKER, SPARE]);
		await pi.run({ worker: [{ status: 429, headers }] });
		passTime(seconds / 2);
		expect((await pi.run()).asked).toEqual(["spare"]);
		passTime(seconds / 2 + 1);
		expect((await pi.run({}, "Add a --verbose flag to the export command")).asked).toEqual(["worker"]);
	});

	describe("keep-alive comments", () => {
		const settings = { httpIdleTimeoutMs: 1000, ...SLOW_RETRY };
		async function* queued(beats) {
			for (let beat = 0; beat < beats; beat++) yield await sleep(50, ": keep-alive\n\n");
			yield frame({ choices: [{ index: 0, delta: { content: "At last." }, finish_reason: "stop" }] });
		}

		test("are no progress when there is a spare", async () => {
			const pi = await startSide(side, [WORKER, SPARE], { settings });
			expectMoved(await pi.run({ worker: [{ raw: queued(Infinity) }] }), /went silent/);
		});

		test("are waited through when there is none", async () => {
			const pi = await startSide(side, [WORKER], { settings });
			expect(await pi.run({ worker: [{ raw: queued(30) }] })).toMatchObject({ asked: ["worker"], isDone: true });
		});
	});

	test("the last model gets Pi's retries, and an outage gets them when the spare is out of credit", async () => {
		const pi = await startSide(side, [WORKER, SPARE]);
		const retried = await pi.run({ worker: [{ status: 402 }], spare: [{ status: 503 }, { status: 503 }] });
		expect(retried).toMatchObject({ asked: ["worker", "spare", "spare", "spare"], isDone: true });
		const back = await pi.run({ spare: [{ status: 402 }], worker: [{ status: 503 }] });
		expect(back).toMatchObject({ asked: ["spare", "worker", "worker"], isDone: true });
	});

	test.each([402, 503])("a %d from every model ends the task, and the next one tries again", async (status) => {
		const pi = await startSide(side, [WORKER, SPARE]);
		const { asked, isDone, said } = await pi.run({ worker: () => ({ status }), spare: () => ({ status }) });
		expect([isDone, asked.length <= 6, said]).toEqual([false, true, expect.stringContaining(String(status))]);
		expect(said).not.toMatch(/[{}]/);
		expect((await pi.run()).isDone).toBe(true);
	});

	describe("a spare with a small window", () => {
		const long = {
			...LOOK,
			text: "word ".repeat(20_000),
			chunkSize: 99_999,
			usage: { prompt_tokens: 100, completion_tokens: 25_000 },
		};
		const settings = { compaction: { keepRecentTokens: 1, reserveTokens: 2000 } };

		test("is passed over for one that holds the conversation", async () => {
			const pi = await startSide(side, [WORKER, "acme/tiny:off", SPARE], { settings });
			expect((await pi.run({ worker: [long, { status: 503 }] })).asked).toEqual(["worker", "worker", "spare"]);
		});

		test("gets a compacted conversation when it is the only one", async () => {
			const pi = await startSide(side, [WORKER, "acme/tiny:off"], { settings });
			const result = await pi.run({ worker: [long, LOOK, { status: 503 }] });
			expectMoved(result, /unavailable/);
			expect([result.asked.at(-1), result.requests.at(-1).raw.length < 40_000]).toEqual(["tiny", true]);
		});
	});

	test("an image from a tool goes to a model that can see it", async () => {
		const pi = await startSide(side, [WORKER, SPARE, "acme/eyes:low"], { files: { "a.png": PNG } });
		const result = await pi.run({ worker: [calling("read", { path: "a.png" })] });
		expect([result.asked, result.requests[1].raw]).toEqual([
			["worker", "eyes"],
			expect.stringContaining("data:image/png"),
		]);
		expectMoved(result, /worker cannot see images/);
	});

	test("an image that no model can see does not hold up a move", async () => {
		const pi = await startSide(side, [WORKER, SPARE], { files: { "a.png": PNG }, settings: SLOW_RETRY });
		const { asked, said } = await pi.run({ worker: [calling("read", { path: "a.png" }), { status: 503 }] });
		expect([asked, said]).toEqual([["worker", "worker", "spare"], expect.stringMatching(/worker is unavailable/)]);
	});

	test("Codex's figures over WebSocket trip the quota guard", async () => {
		const item = { type: "message", id: "m", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
		const primary = { used_percent: 97, window_minutes: 300, reset_at: Number(inAnHour) };
		const codex = await startCodex([
			{ type: "codex.rate_limits", rate_limits: { allowed: true, primary, secondary: null } },
			{ type: "response.output_item.added", output_index: 0, item: { ...item, content: [] } },
			{ type: "response.output_item.done", output_index: 0, item },
			{ type: "response.completed", response: { id: "r", status: "completed", output: [item] } },
		]);
		const quota = { source: "headers", managedModels: ["codex/gpt"], fallbackModel: SPARE };
		const pi = await startSide(side, ["codex/gpt:off"], { providers: { codex: codex.provider }, config: { quota } });
		expect(await pi.run()).toMatchObject({ asked: [], isDone: true });
		const result = await pi.run();
		expect([result.asked, codex.requests]).toEqual([["spare"], 1]);
		expectMoved(result, /97%/);
	});
});
