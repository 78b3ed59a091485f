import { describe, expect, test } from "vitest";
import { agentFile } from "../support/agents.ts";
import { startGateway } from "../support/gateway.ts";
import { calling } from "../support/server.ts";
import { startParent } from "./support.ts";

const TASK = { agent: "worker", task: "Do it" };
const WITH_SPARE = { "agents/worker.md": agentFile({ fallback: "acme/spare:high" }) };
const modelsAsked = (pi) => pi.childRequests().map(({ model }) => model);

test.each([
	["429", { status: 429, headers: { "retry-after": "50" } }],
	["503", { status: 503 }],
	["402", { status: 402, error: "Insufficient Balance" }],
	["usage limit", { status: 403, error: "You have hit your usage limit" }],
	["silent for 2 s", { hang: true }],
])("%s moves to the fallback at once, and says so", async (cause, fault) => {
	const settings = {
		httpIdleTimeoutMs: cause.startsWith("silent") ? 2000 : 60_000,
		retry: { provider: { maxRetries: 2 } },
	};
	const pi = await startParent({ agentFiles: WITH_SPARE, settings });
	const { text, child } = await pi.delegate(TASK, [fault]);
	expect([modelsAsked(pi), child.outcome, child.model]).toEqual([["worker", "spare"], "done", "acme/spare:high"]);
	expect(text).toMatch(new RegExp(`fell back to acme/spare:high: acme/worker failed .*${cause}`));
	expect(pi.childRequests()[1]).toMatchObject({ userTexts: ["Do it"], body: { reasoning_effort: "high" } });
});

test("a fallback takes over the work done so far", async () => {
	const pi = await startParent({ agentFiles: WITH_SPARE });
	await pi.delegate(TASK, [calling("bash", { command: "echo half" }), { status: 500 }]);
	expect(pi.childRequests()[2]).toMatchObject({ model: "spare", toolResults: ["half\n"] });
});

test("a failed task never falls back", async () => {
	const pi = await startParent({ agentFiles: WITH_SPARE });
	await pi.delegate({ ...TASK, verify: "echo 503 rate limit; false" });
	await pi.delegate(TASK, [{ status: 400, error: "bad request" }]);
	expect(modelsAsked(pi)).toEqual(["worker", "worker"]);
});

test("with no fallback an outage is retried as Pi would, and silence is not", async () => {
	const pi = await startParent({ settings: { httpIdleTimeoutMs: 2000 } });
	expect((await pi.delegate(TASK, [{ status: 503 }])).child.outcome).toBe("done");
	const { child } = await pi.delegate(TASK, [{ text: "So far", hang: true }]);
	expect(child).toMatchObject({
		outcome: "failed",
		reason: expect.stringContaining("silent for 2 s"),
		answer: "So far",
	});
	expect(modelsAsked(pi)).toHaveLength(3);
});

describe("the quota guard", () => {
	test("is read just before a managed child starts, and for no other", async () => {
		const gateway = await startGateway(79);
		const agentFiles = {
			"model-routing.json": { quota: gateway.pool },
			"agents/other.md": agentFile({ model: "acme/strong:low" }),
		};
		const pi = await startParent({ agentFiles });
		await pi.delegate({ ...TASK, agent: "other" });
		expect(gateway.requests).toBe(0);
		await pi.delegate({ tasks: [TASK, TASK] });
		expect(gateway.requests).toBe(1);
		gateway.used = 80;
		expect((await pi.delegate(TASK)).text).toMatch(/fell back to acme\/spare:high: the quota guard .*Weekly.*80/);
		expect(modelsAsked(pi)).toEqual(["strong", "worker", "worker", "spare"]);
	});

	test("leaves the last model its retries", async () => {
		const { pool } = await startGateway(99);
		const pi = await startParent({ agentFiles: { ...WITH_SPARE, "model-routing.json": { quota: pool } } });
		const { child } = await pi.delegate(TASK, [{ status: 503 }]);
		expect([child.outcome, modelsAsked(pi)]).toEqual(["done", ["spare", "spare"]]);
	});

	test("is off with a warning when its config is incomplete, and children still run", async () => {
		const { pool } = await startGateway(99);
		const pi = await startParent({
			agentFiles: { "model-routing.json": { quota: { ...pool, fallbackModel: undefined } } },
		});
		expect((await pi.delegate(TASK)).child.model).toBe("acme/worker:medium");
		expect(pi.notices).toEqual([
			expect.stringMatching(/model-routing\.json: "quota.fallbackModel" is missing, so .* is off/),
		]);
	});
});
