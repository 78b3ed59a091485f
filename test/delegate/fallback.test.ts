import { describe, expect, test } from "vitest";
import { agentFile } from "../support/agents.ts";
import { startGateway } from "../support/gateway.ts";
import { startParent } from "./support.ts";

const TASK = { agent: "worker", task: "Do it" };
const WITH_SPARE = { "agents/worker.md": agentFile({ fallback: "acme/spare:high" }) };
const modelsAsked = (pi) => pi.childRequests().map(({ model }) => model);

test("a chain meets an outage once, and each result says why it fell back", async () => {
	const pi = await startParent({ agentFiles: WITH_SPARE });
	const { text } = await pi.delegate({ chain: Array(4).fill(TASK) }, [{ status: 503 }]);
	expect(modelsAsked(pi)).toEqual(["worker", ...Array(4).fill("spare")]);
	expect(text.match(/fell back to acme\/spare:high: acme\/worker is unavailable \(503/g)).toHaveLength(4);
});

test("an outage that a child met is known to tiller/auto", async () => {
	const roles = { routine: ["acme/worker:low", "acme/strong:low"] };
	const pi = await startParent({ agentFiles: { ...WITH_SPARE, "model-routing.json": { roles } } });
	await pi.delegate(TASK, [{ status: 402 }]);
	await pi.setModel("tiller/auto");
	await pi.prompt("Fix the typo in utils.ts");
	expect(modelsAsked(pi)).toEqual(["worker", "spare", "strong"]);
});

test("a failed task never falls back", async () => {
	const pi = await startParent({ agentFiles: WITH_SPARE });
	await pi.delegate({ ...TASK, verify: "echo 503 rate limit; false" });
	await pi.delegate(TASK, [{ text: "So far", finish: "length" }]);
	expect(new Set(modelsAsked(pi))).toEqual(new Set(["worker"]));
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
		const { child, text } = await pi.delegate(TASK);
		expect([child.model, text]).toEqual(["acme/worker:medium", expect.stringContaining("the quota guard is off")]);
		expect(pi.notices).toEqual([
			expect.stringMatching(/model-routing\.json: "quota.fallbackModel" is missing, so the quota guard is off/),
		]);
	});
});
