// The moves that depend on Pi's transports, logins, timers and compaction, through the real CLI.
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { call, calling } from "../support/server.ts";
import {
	EXPIRED_LOGIN,
	expectMoved,
	frame,
	SIDES,
	SLOW_RETRY,
	SPARE,
	startCli,
	startCodex,
	startSide,
	WORKER,
} from "./support.ts";

const LOOK = calling("bash", { command: "echo half" });
const NEXT_TASK = "给导出命令加一个 --verbose 参数";

describe.each(SIDES)("through %s", (side) => {
	const start = (list, options) => startSide(side, list, { settings: SLOW_RETRY, ...options, inCli: true });

	test.each([
		["a 503 whose text has no status", undefined, /unavailable \(503/],
		[
			"a usage limit over WebSocket",
			[{ type: "error", status: 429, error: { type: "usage_limit_reached", message: "The limit is reached" } }],
			/usage limit \(429/,
		],
		[
			"a failed response over WebSocket",
			[{ type: "response.failed", response: { error: { code: "server_is_overloaded", message: "Busy." } } }],
			/did not answer/,
		],
	])("the spare answers when Codex gives %s", async (_, events, cause) => {
		const codex = await startCodex(events);
		const pi = await start(["codex/gpt:off", SPARE], { providers: { codex: codex.provider } });
		expectMoved(side, await pi.run(), cause);
		expect([(await pi.run({}, NEXT_TASK)).asked, codex.requests]).toEqual([["spare"], 1]);
	});

	test("the spare answers when a login cannot be refreshed, and the doctor reports it", async () => {
		const pi = await start(["plan/claude:off", SPARE], { agentFiles: EXPIRED_LOGIN });
		expectMoved(side, await pi.run(), /\/login plan/);
		await pi.prompt("/tiller doctor");
		expect(pi.notices().at(-1)).toMatch(/\/login\s+plan/);
	});

	test("the spare answers when another extension's provider throws", async () => {
		const extension = `export default (pi) => pi.registerProvider("local", {
			baseUrl: "unused", apiKey: "none", api: "local-api",
			models: [{ id: "llama", name: "Llama", input: ["text"], contextWindow: 200000, maxTokens: 8000, cost: {} }],
			streamSimple() { throw new Error("the helper program is not installed"); },
		});`;
		const pi = await start(["local/llama:off", SPARE], { agentFiles: { "extensions/local.ts": extension } });
		expectMoved(side, await pi.run(), /llama did not answer/);
	});

	test("a model still rests in a new session", async () => {
		const pi = await start([WORKER, SPARE]);
		await pi.run({ worker: [{ status: 503 }] });
		await pi.send({ type: "new_session" });
		expect((await pi.run()).asked).toEqual(["spare"]);
	});

	describe("keep-alive comments", () => {
		const settings = { httpIdleTimeoutMs: 1000, ...SLOW_RETRY };
		async function* queued(beats) {
			for (let beat = 0; beat < beats; beat++) yield await sleep(50, ": keep-alive\n\n");
			yield frame({ choices: [{ index: 0, delta: { content: "At last." }, finish_reason: "stop" }] });
		}

		test("are no progress when there is a spare", async () => {
			const pi = await start([WORKER, SPARE], { settings });
			expectMoved(side, await pi.run({ worker: [{ raw: queued(Infinity) }] }), /went silent/);
		});

		test("are waited through when there is none", async () => {
			const pi = await start([WORKER], { settings });
			expect(await pi.run({ worker: [{ raw: queued(30) }] })).toMatchObject({ asked: ["worker"], isDone: true });
		});
	});

	describe("a spare with a small window", () => {
		const usage = { prompt_tokens: 25_000, completion_tokens: 10 };
		const long = {
			calls: [1, 2].map((at) => call("bash", { command: `yes ${at}${"0".repeat(60)} | head -750` })),
			usage,
		};
		/** Pi shortens tool results for a summary, but not what the model wrote. */
		const wordy = {
			...LOOK,
			text: Array.from({ length: 15_000 }, (_, at) => `w${at}`).join(" "),
			chunkSize: 99_999,
			usage,
		};
		const settings = { compaction: { keepRecentTokens: 1, reserveTokens: 2000 } };
		const overflow = { status: 400, error: "This model's maximum context length is 20000 tokens" };
		const tiny = ({ raw }) => (raw.length > 80_000 ? overflow : "Done.");

		test("is passed over for one that holds the conversation", async () => {
			const pi = await start([WORKER, "acme/tiny:off", SPARE], { settings });
			expect((await pi.run({ worker: [long, { status: 503 }] })).asked).toEqual(["worker", "worker", "spare"]);
		});

		test("gets a compacted conversation when it is the only one", async () => {
			const pi = await start([WORKER, "acme/tiny:off"], { settings });
			const result = await pi.run({ worker: [long, { ...LOOK, usage }, { status: 503 }], tiny });
			expectMoved(side, result, /unavailable/);
			expect([result.asked.at(-1), result.requests.at(-1).raw.length < 40_000]).toEqual(["tiny", true]);
		});

		test("that cannot hold even the summary's request leaves it to the model that has recovered", async () => {
			const pi = await start([WORKER, "acme/tiny:off"], { settings });
			const { asked, isDone } = await pi.run({ worker: [wordy, { ...LOOK, usage }, { status: 503 }], tiny });
			expect([asked.slice(2, 5), isDone]).toEqual([["worker", "tiny", "worker"], true]);
		});

		test("writes the summary that the large model failed to write", async () => {
			const pi = await start([WORKER, "acme/tiny:off"], { settings });
			const worker = [long, LOOK, overflow, { status: 402 }, { status: 402 }];
			const { asked, isDone } = await pi.run({ worker, tiny });
			expect([asked.at(-1), isDone]).toEqual(["tiny", true]);
		});
	});
});

test("/compact moves to the spare, also as the first thing in a resumed session", async () => {
	const settings = { ...SLOW_RETRY, compaction: { keepRecentTokens: 1 } };
	const first = await startSide("tiller/auto", [WORKER, SPARE], { settings, inCli: true });
	await first.run();
	await first.stop();
	first.server.script = ({ model }) => (model === "worker" ? { status: 503 } : "Summary.");
	const pi = startCli(first, null, ["--continue"]);
	expect(await pi.send({ type: "compact" })).toMatchObject({ data: { summary: expect.stringContaining("Summary.") } });
	expect(pi.notices()).toEqual(["tiller: acme/spare:high takes over: acme/worker is unavailable (503)"]);
});
