import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { isMinimal } from "../support/dsh.ts";
import { call, calling } from "../support/server.ts";
import { startSession, testWorkspace } from "../support/session.ts";
import { DEEPSEEK, OTHER, PACKAGE } from "../support/workspace.ts";

const FULL = "read,bash,edit,write,pi_dsh_status";
const [FIX, BUILD] = ["Fix the crash in a.txt", "Create a todo app"];
const configured = (opening) => ({ agentFiles: { "pi-dsh-optimizer.json": { opening } }, files: { "a.txt": "alpha" } });
const toolsOf = ({ requests }) => requests.map(({ tools }) => tools.join());
const bash = (command) => calling("bash", { command });

describe("core", () => {
	test("lists only its tools in Pi's prompt, until the first tool call", async () => {
		const pi = await startSession({ ...configured("core"), script: [calling("read", { path: "a.txt" })] });
		await pi.prompt(BUILD);
		expect(toolsOf(pi)).toEqual(["read,edit,write", FULL]);
		expect(pi.requests[0].system).toContain("<approach>");
		expect(pi.requests[0].system).not.toMatch(/^- (?:bash:|.* bash )/m);
		expect(pi.requests[1].system).toMatch(/^- bash:/m);
	});

	test.skipIf(spawnSync("rg").error)("lends a grep that works and leaves no trace", async () => {
		const pi = await startSession({ ...configured("core"), script: [calling("grep", { pattern: "alph" })] });
		await pi.prompt(FIX);
		expect(toolsOf(pi)).toEqual(["read,edit,grep,find", FULL]);
		expect(pi.requests[1].last).toBe("a.txt:1: alpha");
		expect(pi.requests[1].system).not.toContain("- grep:");
		expect(pi.session.getActiveToolNames()).not.toContain("grep");
	});

	test("ends before the second task, and comes once more after a switch by hand", async () => {
		const pi = await startSession(configured("core"));
		for (const model of [DEEPSEEK, DEEPSEEK, OTHER, DEEPSEEK, DEEPSEEK]) {
			await pi.setModel(model);
			await pi.prompt(BUILD);
		}
		expect(toolsOf(pi)).toEqual(["read,edit,write", FULL, "read,bash,edit,write", "read,edit,write", FULL]);
	});

	test.each([
		[["read", "ls"], "read"],
		[["bash", "read"], "read,bash"],
	])("under --tools %j declares %s", async (tools, declared) => {
		const pi = await startSession({ ...configured("core"), tools });
		await pi.prompt(FIX);
		await pi.prompt(FIX);
		expect(toolsOf(pi)).toEqual([declared, tools.join()]);
	});
});

describe("always-minimal", () => {
	test("stays minimal, with the instructions and directory as a leading message", async () => {
		const pi = await startSession({
			...configured("always-minimal"),
			files: { "AGENTS.md": "Use tabs." },
			script: [bash("touch x")],
		});
		await pi.prompt("hello");
		await pi.session.reload();
		await pi.prompt("More");
		expect(pi.requests.map(isMinimal)).toEqual([true, true, true]);
		for (const { userTexts } of pi.requests) {
			expect(userTexts.slice(0, 2)).toEqual([expect.stringMatching(/project\.\n[\s\S]*Use tabs\./), "hello"]);
		}
		expect(pi.read("x")).toBe("");
	});

	test.each(["before", "after"])(
		"the shell's state lasts, and a gate loaded %s us sees the bare command",
		async (order) => {
			const commands = [
				"mkdir \"it's here\" && cd \"it's here\" && export A='1 $two' && unset PI_OFFLINE # comment",
				"export B=2; exit 3",
				'echo "$A|$B|$PI_OFFLINE"; pwd',
			];
			const calls = commands.map((command) => call("bash", { command }));
			const workspace = await testWorkspace({
				...configured("always-minimal"),
				script: [{ calls: calls.slice(0, 1) }, { calls: calls.slice(1) }],
			});
			const gate = workspace.extension(
				"gate",
				'pi.on("tool_call", ({ input }, ctx) => void ctx.ui.notify(input.command));',
			);
			const pi = await startSession({ workspace, extensions: order === "before" ? [gate, PACKAGE] : [PACKAGE, gate] });
			await pi.prompt(BUILD);
			expect(pi.notices).toEqual(commands);
			expect(pi.requests[2].toolResults.slice(1)).toEqual([
				expect.stringContaining("code 3"),
				`1 $two|2|\n${pi.cwd}/it's here\n`,
			]);
		},
	);

	test("another model gets bare Pi's prompt, tools and shell", async () => {
		const pi = await startSession({
			...configured("always-minimal"),
			model: OTHER,
			script: [bash("cd /"), bash("pwd")],
		});
		await pi.prompt(FIX);
		await (await startSession({ workspace: pi.workspace, model: OTHER, extensions: [] })).prompt(FIX);
		expect(pi.requests[2].last).toBe(`${pi.cwd}\n`);
		expect(pi.requests[0].raw).toBe(pi.requests[3].raw);
	});

	test("does not anchor a session that has been lifted", async () => {
		const pi = await startSession();
		await pi.prompt(FIX);
		await pi.prompt("/dsh-optimizer opening always-minimal");
		await pi.prompt(FIX);
		expect(pi.requests.map(isMinimal)).toEqual([true, false]);
	});
});
