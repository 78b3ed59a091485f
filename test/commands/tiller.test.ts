import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { agentFile, delegating } from "../support/agents.ts";
import { runPi, startRpc } from "../support/cli.ts";
import { startGateway } from "../support/gateway.ts";
import { startSession, testWorkspace } from "../support/session.ts";
import { PACKAGE } from "../support/workspace.ts";

const ROLES = { routine: "deepseek/deepseek-flash:high", plan: "acme/strong:max" };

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
		/^Model {4}deepseek\/deepseek-flash:high, by tiller\/auto\n +routine: /,
		/^Opening {2}minimal, lifted · band spec/,
		/^Roles {4}plan {4}acme\/strong:max/,
		/████░░░░░░ {2}41% Weekly/,
		/^Agents {3}worker +acme\/worker:medium/,
		/^Repairs {2}stalls: 1/,
		/90% cache hits · deepseek\/deepseek-flash\n +\$0\.0002 · {2}0% cache hits · acme\/worker/,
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

describe("setup", () => {
	test("writes only with --yes in print mode, overwrites nothing, and passes the doctor", async () => {
		const mine = agentFile({}, "Mine.");
		const workspace = await testWorkspace({
			agentFiles: { "agents/worker.md": mine, "model-routing.json": '{\n  // keep\n  "projectAgents": "allow"\n}' },
		});
		await runPi(workspace, ["-p", "/tiller setup"]);
		expect(existsSync(join(workspace.agentDir, "agents/scout.md"))).toBe(false);
		await runPi(workspace, ["-p", "/tiller setup --yes"]);
		expect(workspace.readAgentFile("agents/worker.md")).toBe(mine);
		expect(workspace.readAgentFile("model-routing.json")).toMatch(/\/\/ keep[\s\S]*"allow"[\s\S]*"acme\/strong:max"/);
		const { code, stderr } = await runPi(workspace, ["-p", "/tiller setup --yes", "/tiller doctor"], {
			model: "tiller/auto",
		});
		expect(stderr).toMatch(
			/^Nothing to add[\s\S]*All is well[\s\S]*✓ role vision[\s\S]*✓ agent reviewer\n✓ agent scout/,
		);
		expect([code, workspace.requests]).toEqual([0, []]);
	});

	test("lets the user change a line over RPC, and tiller/auto works at once", async () => {
		const workspace = await testWorkspace();
		const picks = ["routine", "acme/writer", "low", "Save"];
		const answer = ({ method, options }) => {
			if (method !== "select") return { confirmed: true, value: "" };
			const pick = picks.shift();
			return { value: options.find((option) => option.startsWith(pick)) };
		};
		const rpc = startRpc(workspace, [], { answer });
		await rpc.prompt("/tiller setup");
		await rpc.send({ type: "set_model", provider: "tiller", modelId: "auto" });
		await rpc.prompt("Fix the typo in utils.ts");
		await rpc.stop();
		expect(workspace.requests).toMatchObject([{ model: "writer", body: { reasoning_effort: "low" } }]);
	});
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
		/✗ role routine\n.*acme\/worker:low/,
		/acme\/worker cannot see images/,
		/✗ agent worker\n.*worker\.md/,
		/✗ quota.*\n.*unreadable/,
	]) {
		expect(stderr).toMatch(problem);
	}
	expect([code, workspace.requests]).toEqual([1, []]);
});

test("text from files reaches the terminal without its control codes", async () => {
	const pi = await startSession({ agentFiles: { "agents/a.md": agentFile({ model: '"x\\e]0;title\\a\\e[2J"' }) } });
	await pi.prompt("/tiller doctor");
	expect(pi.notices.at(-1)).toContain('"model" is "x"');
});
