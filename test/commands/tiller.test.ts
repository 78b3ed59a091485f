import { expect, test } from "vitest";
import { agentFile, delegating } from "../support/agents.ts";
import { runPi } from "../support/cli.ts";
import { startGateway } from "../support/gateway.ts";
import { startSession, testWorkspace } from "../support/session.ts";
import { PACKAGE } from "../support/workspace.ts";

const ROLES = { routine: "deepseek/deepseek-flash:high", plan: "acme/strong:max" };

/** Joins each line of the doctor's to the indented ones below it. */
const unwrapped = (text) => text.replace(/\n +/g, " ");

test("status shows the model and why, the opening, roles, quota, agents, repairs and spending", async () => {
	const { pool } = await startGateway(41);
	const usage = { prompt_tokens: 1000, completion_tokens: 0, prompt_tokens_details: { cached_tokens: 900 } };
	const pi = await startSession({
		model: "tiller/auto",
		agentFiles: { "model-routing.json": { roles: ROLES, quota: pool }, "agents/worker.md": agentFile() },
		script: [
			{ thinking: "Hm.", usage },
			{ ...delegating({ agent: "worker", task: "a" }), usage },
			"Child.",
			{ text: "Done.", usage },
		],
	});
	await pi.prompt("Fix the typo in utils.ts");
	await pi.prompt("/tiller status");
	for (const line of [
		/^Model {5}deepseek\/deepseek-flash:high, by tiller\/auto\n +routine: /,
		/^Opening {3}minimal, lifted · looks first \(band spec, auto\)/,
		/^Roles {5}plan {5}acme\/strong:max/,
		/████░░░░░░ {2}41% Weekly/,
		/^Agents {4}worker +acme\/worker:medium/,
		/^Repairs {3}stalls: 1/,
		/90% cache hits {2}deepseek\/deepseek-flash\n +\$0\.0002 {3}0% cache hits {2}acme\/worker/,
	]) {
		expect(pi.notices.at(-1)).toMatch(new RegExp(line, "m"));
	}
});

test("why calls no model, and prints the verdict, the model and the cues", async () => {
	const workspace = await testWorkspace({ agentFiles: { "model-routing.json": { roles: ROLES } } });
	const { stderr } = await runPi(workspace, ["-p", "/tiller why Plan the migration to Postgres"], {
		model: "tiller/auto",
	});
	expect(stderr).toMatch(/^band=spec work=plan complexity=\w+\nmodel: acme\/strong:max \(role plan\)\ncues: \S/);
	expect(workspace.requests).toEqual([]);
});

test("doctor names each problem with its remedy, calls no model and exits 1", async () => {
	const { pool } = await startGateway("unreadable");
	const workspace = await testWorkspace({
		agentFiles: {
			"pi-dsh-optimizer.json": { enabled: true },
			"model-routing.json": { roles: { routine: "acme/wroker:low", vision: "acme/worker:low" }, quota: pool },
			"agents/worker.md": agentFile({ model: "acme/worker" }),
			"extensions/pi-deepseek-router/index.ts":
				'export default (pi) => pi.registerCommand("router", { handler() {} });',
		},
	});
	const rival = workspace.extension("rival", 'pi.registerTool({ name: "subagent", parameters: { type: "object" } });');
	const force = workspace.extension("force", 'pi.on("before_agent_start", () => ({ systemPrompt: "x" }));');
	const { code, stderr } = await runPi(workspace, ["-p", "/tiller doctor"], { extensions: [PACKAGE, rival, force] });
	for (const problem of [
		/pi-deepseek-router .* does what pi-tiller does.*pi remove/,
		/\/router:\d comes from/,
		/subagent belongs to .*rival\.ts/,
		/force\.ts has code that replaces the system prompt/,
		/"enabled" is not a known key\. Mend/,
		/✗ role routine .*acme\/worker:low/,
		/acme\/worker cannot see images/,
		/✗ agent worker .*worker\.md/,
		/✗ quota.*unreadable/,
	]) {
		expect(unwrapped(stderr)).toMatch(problem);
	}
	expect([code, workspace.requests]).toEqual([1, []]);
});

test("text from files reaches the terminal without its control codes", async () => {
	const pi = await startSession({ agentFiles: { "agents/a.md": agentFile({ model: '"x\\e]0;title\\a\\e[2J"' }) } });
	await pi.prompt("/tiller doctor");
	expect(unwrapped(pi.notices.at(-1))).toContain('"model" is "x"');
});
