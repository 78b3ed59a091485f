import { join } from "node:path";
import { expect, test } from "vitest";
import { agentFile } from "../support/agents.ts";
import { runPi } from "../support/cli.ts";
import { isMinimal } from "../support/dsh.ts";
import { startSession, testWorkspace } from "../support/session.ts";
import { PACKAGE } from "../support/workspace.ts";

const AGENTS = { "agents/scout.md": agentFile(), "agents/code-reviewer.md": agentFile() };
const SERVER = { command: process.execPath, args: [join(PACKAGE, "test/delegate/mcp-server.ts")] };

/** Whether each text gets the minimal request as a session's first message. */
async function opensFor(texts, options) {
	const pi = await startSession(options);
	const opens = {};
	for (const text of texts) {
		await pi.prompt(text);
		opens[text] = isMinimal(pi.requests.at(-1));
		await pi.session.navigateTree(pi.session.getUserMessagesForForking().at(-1).entryId);
	}
	return opens;
}

test("a first message that names an agent or asks to delegate gets all the tools", async () => {
	const expected = {
		"Have Scout find the parser.": false,
		"@code-reviewer check my diff": false,
		"ask the code reviewer": false,
		让scout看一下解析器: false,
		"Delegate the tests": false,
		"Start two subagents on this": false,
		"Use a sub-agent.": false,
		请把这个任务交给子代理: false,
		"Fix the crash in src/scout/index.ts and scout.ts": true,
		"Update AGENTS.md and the user-agent header": true,
		"Why does this fail?\n```\nagent scout died\n```": true,
		修复代理服务器的超时: true,
	};
	expect(await opensFor(Object.keys(expected), { agentFiles: AGENTS })).toEqual(expected);
});

test("with no agents, such words change nothing", async () => {
	expect(await opensFor(["Delegate it to an agent"])).toEqual({ "Delegate it to an agent": true });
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
