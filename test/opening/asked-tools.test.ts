import { join } from "node:path";
import { expect, test } from "vitest";
import { agentFile } from "../support/agents.ts";
import { runPi } from "../support/cli.ts";
import { isMinimal } from "../support/dsh.ts";
import { call } from "../support/server.ts";
import { startSession, testWorkspace } from "../support/session.ts";
import { PACKAGE } from "../support/workspace.ts";

const AGENTS = Object.fromEntries(["scout", "code-reviewer", "test"].map((name) => [`agents/${name}.md`, agentFile()]));
const SERVER = { command: process.execPath, args: [join(PACKAGE, "test/delegate/mcp-server.ts")] };

const [FULL, MINIMAL, BOTH] = ["full", "minimal", "minimal,full"];

/** The requests that each text leads to as a session's first message, when no tool is called. */
async function requestsFor(texts, options) {
	const pi = await startSession(options);
	const kinds = {};
	for (const text of texts) {
		await pi.prompt(text);
		kinds[text] = pi.requests
			.splice(0)
			.map((request) => (isMinimal(request) ? MINIMAL : FULL))
			.join();
		await pi.session.navigateTree(pi.session.getUserMessagesForForking().at(-1).entryId);
	}
	return kinds;
}

test("a first message that names an agent or asks to delegate gets all the tools", async () => {
	const expected = {
		"Have Scout find the parser.": FULL,
		"@code-reviewer check my diff": FULL,
		"ask the code reviewer": FULL,
		让scout看一下解析器: FULL,
		"Delegate the tests": FULL,
		"Start two subagents on this": FULL,
		"Use a sub-agent.": FULL,
		请把这个任务交给子代理: FULL,
		"Fix the failing test": BOTH,
		"Scout should look first": BOTH,
		"Make the downloads run in parallel": BOTH,
		这件事交给别人做: BOTH,
		"Fix the crash in src/scout/index.ts and scout.ts": MINIMAL,
		"Update AGENTS.md and the user-agent header": MINIMAL,
		"Why does this fail?\n```\nagent scout died\n```": MINIMAL,
		修复代理服务器的超时: MINIMAL,
	};
	expect(await requestsFor(Object.keys(expected), { agentFiles: AGENTS })).toEqual(expected);
});

test("where a word may be an agent's name, a change waits until the model has that tool", async () => {
	const calls = [call("bash", { command: "echo seen" }), call("bash", { command: "touch a" })];
	const pi = await startSession({ agentFiles: AGENTS, script: [{ calls }] });
	await pi.prompt("Fix the failing test");
	expect(pi.requests[1].toolResults).toEqual(["seen\n", expect.stringMatching(/^Not run: .*all your tools/)]);
});

test("another extension's tool, or a skill, can be asked for too", async () => {
	const register = (pi) => {
		for (const name of ["todo", "webFetch"]) {
			pi.registerTool({ name, label: name, description: name, parameters: { type: "object" }, execute() {} });
		}
	};
	const expected = {
		"Track this with the `todo` tool": FULL,
		用todo工具记一下: FULL,
		"webFetch the changelog": FULL,
		"Use todo for this": BOTH,
		"Follow the release skill": BOTH,
		"Remove the todo in main": MINIMAL,
		"Look with the bash tool": MINIMAL,
	};
	const agentFiles = { "skills/release/SKILL.md": "---\nname: release\ndescription: Cuts a release\n---\nTag it." };
	expect(await requestsFor(Object.keys(expected), { agentFiles, factories: [register] })).toEqual(expected);
});

test("with no agents, such words change nothing", async () => {
	expect(await requestsFor(["Delegate it to an agent"])).toEqual({ "Delegate it to an agent": MINIMAL });
});

test.each(["core", "always-minimal"])("%s gives way too, also when the first request failed", async (opening) => {
	const agentFiles = { ...AGENTS, "pi-dsh-optimizer.json": { opening } };
	const pi = await startSession({ agentFiles, script: [{ status: 400 }] });
	for (const text of ["Delegate the tests", "Try again"]) await pi.prompt(text);
	expect(pi.requests.map(({ tools }) => tools.includes("subagent"))).toEqual([true, true]);
});

test.each(["codemode", "deferred", "direct"])("a %s MCP server counts only when it is named", async (exposure) => {
	const workspace = await testWorkspace({
		files: { connect: "" },
		agentFiles: { "mcp.json": { mcpServers: { "my-db": { ...SERVER, exposure } } } },
	});
	await runPi(workspace, ["-p", "Explain this"]);
	expect(workspace.requests.map(isMinimal)).toEqual([true]);
	await runPi(workspace, ["-p", "How many rows are in my-db?"]);
	expect(workspace.requests.map(isMinimal)).toEqual([true, false]);
	expect(workspace.requests[1].raw).toContain("mcp__my_db");
});

test("codemode's only mode hides bash, so there is no opening", async () => {
	const workspace = await testWorkspace({ settings: { codemode: { mode: "only" }, defaultTools: ["+codemode"] } });
	await runPi(workspace, ["-p", "Fix it"]);
	expect(workspace.requests[0].tools).toEqual(["codemode", "pi_dsh_status"]);
	expect(workspace.requests[0].system).toContain("<codemode>");
});
