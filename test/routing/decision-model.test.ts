// The decision model through the real CLI, over TypeSafe's protocol, as models.json declares one.
import { expect, onTestFinished, test } from "vitest";
import { runPi, startRpc } from "../support/cli.ts";
import { startServer } from "../support/server.ts";
import { testWorkspace } from "../support/session.ts";

const ROLES = { plan: "acme/strong:max", routine: "acme/worker:medium", docs: "acme/writer:medium" };
const AUTO = { model: "tiller/auto" };
const FRENCH = "Rédige le guide d'installation";

/** A reply that costs a quarter of a dollar. */
function choosing(choice, confidence = 0.9) {
	const role = { type: "choice", choice, confidence, probabilities: { [choice]: confidence } };
	return { raw: [JSON.stringify({ answers: { role }, usage: { input_tokens: 250_000, output_tokens: 0 } })] };
}

async function workspaceWith(replies, { config = {}, provider = {} } = {}) {
	const judge = await startServer(replies);
	onTestFinished(() => judge.close());
	const routing = { roles: ROLES, classifier: "judge/jev", ...config };
	const workspace = await testWorkspace({ agentFiles: { "model-routing.json": routing } });
	const { providers } = JSON.parse(workspace.readAgentFile("models.json"));
	const cost = { input: 1, output: 0, cacheRead: 0, cacheWrite: 0 };
	const models = [{ type: "classifier", id: "jev", api: "typesafe-system-one", contextWindow: 32_768, cost }];
	providers.judge = { baseUrl: judge.url, apiKey: "scripted", models, ...provider };
	workspace.writeAgentFile("models.json", { providers });
	return { workspace, judge, modelsAsked: () => workspace.requests.map(({ model }) => model).join() };
}

test("routes what the rules cannot read, only when confident, and its cost is in the session's", async () => {
	const { workspace, judge, modelsAsked } = await workspaceWith([
		choosing("docs"),
		choosing("plan", 0.4),
		choosing("routine"),
	]);
	workspace.server.script.push("Voici le guide.");
	const pi = startRpc(workspace, [], AUTO);
	onTestFinished(() => pi.stop());
	for (const text of [FRENCH, "/tiller why merci", "Plus court", "Corrige le bogue"]) await pi.prompt(text);

	expect(modelsAsked()).toBe("writer,writer,worker");
	expect(judge.requests.map(({ body }) => body.state)).toEqual([
		{ message: FRENCH, currentRole: "none", lastAnswer: "" },
		{ message: "Plus court", currentRole: "docs", lastAnswer: "Voici le guide." },
		{ message: "Corrige le bogue", currentRole: "docs", lastAnswer: "Done." },
	]);
	const { data } = await pi.send({ type: "get_session_stats" });
	expect(data.cost).toBeCloseTo(0.75, 1);
});

test.each([
	["refuses", [{ status: 402, error: "no credit" }], {}, "no credit"],
	["hangs", [{ raw: [], hang: true }], {}, "did not answer in time"],
	["has no key", [], { provider: { apiKey: undefined } }, "judge/jev failed"],
])("when it %s, the rules answer in print mode, and a line says why", async (_, replies, options, problem) => {
	const { workspace, modelsAsked } = await workspaceWith(replies, options);
	const { code, stdout, stderr } = await runPi(workspace, ["-p", "Plan the move to Postgres"], AUTO);
	expect([code, stdout, modelsAsked()]).toEqual([0, "Done.\n", "strong"]);
	expect(stderr).toContain(problem);
});

test("is not asked again when the request is retried", async () => {
	const { workspace, judge, modelsAsked } = await workspaceWith([choosing("docs")]);
	workspace.server.script.push({ status: 500 });
	await runPi(workspace, ["-p", FRENCH], AUTO);
	expect([judge.requests.length, modelsAsked()]).toEqual([1, "writer,writer"]);
});

test("spends from the budget, and nothing is sent once it has used that up", async () => {
	const { workspace, judge, modelsAsked } = await workspaceWith([choosing("docs")], { config: { budget: 0.2 } });
	const { code, stderr } = await runPi(workspace, ["-p", FRENCH, "Plus court"], AUTO);
	expect([code, judge.requests.length, modelsAsked()]).toEqual([1, 1, ""]);
	expect(stderr).toContain("budget");
});
