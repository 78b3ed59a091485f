import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { agentFile, delegating } from "../support/agents.ts";
import { runPi } from "../support/cli.ts";
import { isMinimal } from "../support/dsh.ts";
import { call } from "../support/server.ts";
import { testWorkspace } from "../support/session.ts";
import { PACKAGE, piExample } from "../support/workspace.ts";

const create = (path) => call("str_replace_editor", { command: "create", path, file_text: "x" });

describe.each(["before", "after"])("beside Pi's examples loaded %s us", (order) => {
	const ordered = (example) => (order === "before" ? [piExample(example), PACKAGE] : [PACKAGE, piExample(example)]);

	/** The parent makes the first calls, then a child makes the second. */
	async function run(example, parentCalls, childCalls, flags = []) {
		const workspace = await testWorkspace({
			files: { "keep/a.txt": "alpha" },
			agentFiles: { "agents/worker.md": agentFile() },
			script: [{ calls: parentCalls }, delegating({ agent: "worker", task: "Go" }), { calls: childCalls }],
		});
		const extensions = ordered(example);
		expect(await runPi(workspace, [...flags, "-p", "Fix it"], { extensions })).toMatchObject({ code: 0, stderr: "" });
		const [first, parent, , child] = workspace.requests;
		return { first, parent, child, exists: (path) => existsSync(join(workspace.cwd, path)) };
	}

	test("permission-gate binds the first reply and a child", async () => {
		const remove = [call("bash", { command: "rm -rf keep" })];
		const { first, parent, child, exists } = await run("permission-gate.ts", remove, remove);
		expect([isMinimal(first), exists("keep")]).toEqual([true, true]);
		for (const { last } of [parent, child]) expect(last).toContain("Dangerous command blocked");
	});

	test("protected-paths binds the editor and a child", async () => {
		const { parent, child, exists } = await run(
			"protected-paths.ts",
			[create(".env")],
			[call("write", { path: ".env", content: "x" })],
		);
		expect(exists(".env")).toBe(false);
		for (const { last } of [parent, child]) expect(last).toContain("is protected");
	});

	test("leaving plan-mode brings all our tools back", async () => {
		const workspace = await testWorkspace({ agentFiles: { "agents/worker.md": agentFile() } });
		const extensions = ordered("plan-mode/index.ts");
		await runPi(workspace, ["--plan", "-p", "Fix it", "/plan", "Fix it"], {
			extensions,
			model: "anthropic-style/deepseek-chat",
		});
		expect(workspace.requests[1].tools.sort().join()).toBe("bash,edit,pi_dsh_status,read,subagent,write");
	});

	test("plan-mode rules out the opening and every write, and ls still runs", async () => {
		const tries = [create("new.txt"), call("bash", { command: "touch new.txt" }), call("bash", { command: "ls" })];
		const { first, parent, child, exists } = await run("plan-mode/index.ts", tries, tries, ["--plan"]);
		expect([isMinimal(first), exists("new.txt")]).toEqual([false, false]);
		for (const { toolResults, tools } of [parent, child]) {
			expect(toolResults.at(-1)).toBe("keep\n");
			expect(tools).not.toContain("write");
		}
	});
});
