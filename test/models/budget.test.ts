import { SessionManager } from "@earendil-works/pi-coding-agent";
import { describe, expect, test } from "vitest";
import { spendingByModel } from "../../src/models/spending.ts";
import { agentFile, delegating } from "../support/agents.ts";
import { runPi } from "../support/cli.ts";
import { calling } from "../support/server.ts";
import { startSession, testWorkspace } from "../support/session.ts";
import { addProviders, SIDES, SPARE, startSide, TASK, WORKER } from "./support.ts";

/** A reply of an acme model that costs this much, with no `total_tokens`. */
const costing = (dollars, more) => ({
	text: "Done.",
	usage: { prompt_tokens: 0, completion_tokens: dollars * 1e5 },
	...more,
});
const look = (dollars) => costing(dollars, calling("bash", { command: `echo ${dollars}` }));
const withBudget = (budget, more) => ({ "model-routing.json": { budget, ...more } });
const lastError = (pi) => pi.session.messages.at(-1).errorMessage;

describe.each([
	["acme/worker", undefined],
	["tiller/auto", { routine: [WORKER, SPARE] }],
])("on %s", (model, roles) => {
	test("a budget warns once at 80%, stops the run when it is reached, and can be raised", async () => {
		const script = [look(0.7), look(0.1), look(0.11), look(0.12)];
		const pi = await startSession({ model, agentFiles: withBudget(1, { roles }), script });
		await pi.prompt(TASK);
		expect([pi.requests.length, lastError(pi)]).toEqual([4, expect.stringMatching(/^Out of budget: \$1.03 of \$1.00/)]);
		expect(pi.notices.filter((text) => text.includes("%"))).toEqual([expect.stringContaining("$0.80 of the $1.00")]);
		await pi.prompt("/tiller budget $2");
		await pi.prompt("go on");
		expect(pi.requests.map(({ model }) => model)).toEqual(Array(5).fill("worker"));
	});

	test("no summary is asked for once it is reached", async () => {
		const settings = { compaction: { keepRecentTokens: 1 } };
		const pi = await startSession({
			model,
			settings,
			agentFiles: withBudget(1, { roles }),
			script: ["Hm.", costing(1)],
		});
		for (const text of [TASK, "go on"]) await pi.prompt(text);
		await expect(pi.session.compact()).rejects.toThrow(/cancelled|budget/);
		const first = pi.session.sessionManager.getBranch().find(({ message }) => message?.role === "assistant");
		expect(await pi.session.navigateTree(first.id, { summarize: true })).toMatchObject({ cancelled: true });
		await pi.session.navigateTree(first.id);
		await pi.prompt("try another way");
		expect([pi.requests.length, lastError(pi)]).toEqual([2, expect.stringContaining("Out of budget")]);
	});

	test.each([[[]], [["--mode", "json"]]])("print mode %j gives the reason and exits with 1", async (flags) => {
		const workspace = await testWorkspace({ agentFiles: withBudget(0.5, { roles }), script: [look(0.6)] });
		const { code, stderr } = await runPi(workspace, [...flags, "-p", TASK], { model });
		expect([code, workspace.requests.length, stderr]).toEqual([1, 1, expect.stringContaining("Out of budget")]);
	});
});

test("a budget of $500 is not mistaken by Pi for an error to retry", async () => {
	const settings = { retry: { baseDelayMs: 600_000 }, compaction: { enabled: false } };
	const pi = await startSession({ model: "acme/worker", settings, agentFiles: withBudget(500), script: [look(500)] });
	await pi.prompt(TASK);
	expect(lastError(pi)).toContain("$500.00");
});

test("a session's own budget needs no config, outlasts a restart, and can be lifted", async () => {
	const first = await startSession({ model: "acme/worker", script: [costing(1)] });
	for (const text of [TASK, "/tiller budget 1", "/tiller budget lots", "/tiller budget -1"]) await first.prompt(text);
	expect(first.notices).toEqual([
		expect.stringContaining("$1.00 of $1.00 spent"),
		...Array(2).fill(expect.stringContaining("takes dollars")),
	]);
	const sessionManager = SessionManager.open(first.session.sessionFile);
	const pi = await startSession({ model: "acme/worker", workspace: first.workspace, sessionManager });
	await pi.prompt(TASK);
	expect(pi.requests).toHaveLength(1);
	for (const text of ["/tiller budget off", TASK]) await pi.prompt(text);
	expect(pi.requests).toHaveLength(2);
});

test("an edited budget applies from the next message, and an unreadable one sends nothing", async () => {
	const pi = await startSession({ model: "acme/worker", script: [costing(1)] });
	await pi.prompt(TASK);
	const errors = [];
	for (const budget of ["0.5", "five", 10]) {
		pi.writeAgentFile("model-routing.json", { budget });
		await pi.prompt(TASK);
		errors.push(lastError(pi));
	}
	expect(errors).toEqual([expect.stringContaining("Out of budget"), expect.stringContaining("unreadable"), undefined]);
	expect(pi.requests).toHaveLength(2);
});

test("a model with no price is named once", async () => {
	const workspace = await testWorkspace({ agentFiles: withBudget(1) });
	addProviders(workspace, { home: { api: "openai-completions", models: [{ id: "llama" }] } });
	const pi = await startSession({ model: "home/llama", workspace });
	for (const text of [TASK, TASK]) await pi.prompt(text);
	expect(pi.notices).toEqual([expect.stringContaining("home/llama has no price")]);
});

test.each(SIDES)("a model that reports no usage is named, through %s", async (side) => {
	const pi = await startSide(side, [WORKER], { config: { budget: 1 } });
	await pi.run({ worker: [{ text: "Done.", usage: {} }] });
	expect(pi.notices()).toEqual([expect.stringContaining("acme/worker has no price or reports no usage")]);
});

test("children count while they run, once each, and stop with their parent", async () => {
	const agentFiles = { ...withBudget(1), "agents/worker.md": agentFile({ fallback: SPARE }) };
	const task = { agent: "worker", task: "Look around" };
	let turn = 0;
	const script = ({ model }) =>
		model === "writer" ? costing(0.05, delegating({ chain: [task, task] })) : look(0.3 + ++turn / 100);
	const pi = await startSession({ model: "acme/writer", agentFiles, script });
	await pi.prompt(TASK);
	expect(pi.requests.map(({ model }) => model)).toEqual(["writer", "worker", "worker", "worker"]);
	expect([pi.toolResults()[0].content[0].text, lastError(pi)]).toEqual(
		Array(2).fill(expect.stringContaining("Out of budget")),
	);
	const spent = spendingByModel(pi.session.sessionManager.getEntries());
	expect([spent["acme/worker"].cost.total, pi.session.getSessionStats().cost]).toEqual([
		expect.closeTo(0.96),
		expect.closeTo(1.01),
	]);
});
