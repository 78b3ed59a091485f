import { SessionManager } from "@earendil-works/pi-coding-agent";
import { describe, expect, test, vi } from "vitest";
import { isMinimal } from "../support/dsh.ts";
import { calling } from "../support/server.ts";
import { startSession, testWorkspace } from "../support/session.ts";
import { DEEPSEEK, OTHER, PACKAGE } from "../support/workspace.ts";

const LIFTED_TOOLS = ["read", "bash", "edit", "write", "pi_dsh_status"];
const FIX = "Fix the crash in parser.ts";
const COMPACT_ANYTHING = { compaction: { keepRecentTokens: 1 } };

describe("the lift", () => {
	test("comes after the first reply, and its prefix never changes again", async () => {
		const pi = await startSession({
			script: [calling("bash", { command: "ls" }), calling("bash", { command: "pwd" })],
		});
		await pi.prompt(FIX);
		await pi.prompt("Now build a login page");
		const [first, ...lifted] = pi.requests;
		expect(isMinimal(first)).toBe(true);
		expect(lifted).toHaveLength(3);
		for (const request of lifted) {
			expect(request.tools).toEqual(LIFTED_TOOLS);
			expect(request.system).toBe(lifted[0].system);
			expect(request.raw).not.toContain("str_replace_editor");
		}
	});

	test("keeps all of Pi's prompt but its identity sentence", async () => {
		const pi = await startSession({
			script: [calling("bash", { command: "ls" })],
			files: { "AGENTS.md": "Use tabs." },
		});
		await pi.prompt(FIX);
		const bare = await startSession({ workspace: pi.workspace, extensions: [] });
		await bare.prompt(FIX);
		const [identity, rest] = pi.requests[2].system.split(/(?<=\.) (.*)/s);
		expect(pi.requests[1].system).toMatch(/^When you reason, begin with "we need to/);
		expect(pi.requests[1].system).toContain(rest);
		expect(pi.requests[1].system).not.toContain(identity);
	});

	test.each([
		[{ mode: "keep" }, /^You are /],
		[{ mode: "remove" }, /^Help users /],
		[{ text: "Think in $& haiku." }, /^Think in \$& haiku\.\n\nHelp users /],
	])("follows %j", async (config, start) => {
		const pi = await startSession({ agentFiles: { "pi-dsh-optimizer.json": { ...config, opening: "off" } } });
		await pi.prompt(FIX);
		expect(pi.requests[0].system).toMatch(start);
		expect(pi.requests[0].tools).toEqual(LIFTED_TOOLS);
	});

	test("waits out a failed and an aborted request", async () => {
		const pi = await startSession({ script: [{ status: 400 }, { status: 503 }, { text: "Hm", hang: true }] });
		await pi.prompt(FIX);
		const running = pi.prompt(FIX);
		await vi.waitUntil(() => pi.requests.length === 3);
		await pi.session.abort();
		await running;
		await pi.prompt(FIX);
		await pi.prompt(FIX);
		expect(pi.requests.map(isMinimal)).toEqual([true, true, true, true, false]);
	});

	test("survives compaction, reload, resuming and forking, and summaries get nothing of ours", async () => {
		const pi = await startSession({ settings: COMPACT_ANYTHING });
		await pi.prompt(FIX);
		await pi.prompt("And the lexer");
		const lifted = pi.requests[1];
		await pi.session.compact();
		const summaries = pi.requests.splice(0).slice(2);
		expect(summaries).not.toEqual([]);
		for (const { raw } of summaries) expect(raw).not.toMatch(/helpful software engineer|we need to|<approach>/);

		await pi.prompt("After compaction");
		await pi.session.reload();
		await pi.prompt("After a reload");
		const file = pi.session.sessionFile;
		for (const sessionManager of [SessionManager.open(file), SessionManager.forkFrom(file, pi.cwd)]) {
			await (await startSession({ workspace: pi.workspace, sessionManager })).prompt("Elsewhere");
		}
		expect(pi.requests.map(({ system, tools }) => [system, tools])).toEqual(
			Array(4).fill([lifted.system, lifted.tools]),
		);
	});

	test("leaves the editor callable, and pi_dsh_status tells the state", async () => {
		const view = calling("str_replace_editor", { command: "view", path: "a.txt" });
		const pi = await startSession({ script: [view, view, calling("pi_dsh_status")], files: { "a.txt": "alpha" } });
		await pi.prompt(FIX);
		const [, later, status] = pi.requests[3].toolResults;
		expect(later).toContain("     1  alpha");
		expect(status).toBe(
			`phase=lifted model=${DEEPSEEK} active=true models=deepseek surface=full tools=${LIFTED_TOOLS}`,
		);
	});
});

describe("other models", () => {
	test("get bare Pi's prompt and tools after a switch, and are not followed by an opening", async () => {
		const pi = await startSession({ model: OTHER });
		await pi.prompt(FIX);
		await pi.setModel(DEEPSEEK);
		await pi.prompt(FIX);
		await pi.setModel(OTHER);
		await pi.prompt(FIX);
		const [before, deepseek, after] = pi.requests;
		expect(deepseek.tools).toEqual(LIFTED_TOOLS);
		expect([after.system, after.body.tools]).toEqual([before.system, before.body.tools]);
	});

	test.each([
		[["ACME/Work"], true],
		[[], true],
		[["*"], true],
		[["acme.worker", "deepseek"], false],
	])("models %j matches acme/worker: %s", async (models, matches) => {
		const pi = await startSession({ model: OTHER, agentFiles: { "pi-dsh-optimizer.json": { models } } });
		await pi.prompt(FIX);
		expect(isMinimal(pi.requests[0])).toBe(matches);
	});
});

describe("there is no opening", () => {
	test("when the user replaced the prompt, which stays as written", async () => {
		const pi = await startSession({ agentFiles: { "SYSTEM.md": "You are Ada. Be terse." } });
		await pi.prompt(FIX);
		expect(pi.requests[0].system).toMatch(/^You are Ada\. Be terse\./);
		expect(pi.notices).toEqual([]);
	});

	test.each(["before", "after"])("when an extension loaded %s us replaces it, which is said once", async (order) => {
		const workspace = await testWorkspace({ script: [{ status: 400 }] });
		const other = workspace.extension("force", 'pi.on("before_agent_start", () => ({ systemPrompt: "Forced." }));');
		const pi = await startSession({ workspace, extensions: order === "before" ? [other, PACKAGE] : [PACKAGE, other] });
		await pi.prompt(FIX);
		await pi.prompt(FIX);
		expect(pi.requests.map(({ system, tools }) => [system, tools])).toEqual(Array(2).fill(["Forced.", LIFTED_TOOLS]));
		expect(pi.notices).toEqual([expect.stringContaining("another extension replaced the system prompt")]);
	});

	test.each([[["read", "bash"]], [["read", "edit", "write"]], [["read", "bash", "edit", "write"]], [[]]])(
		"under --tools %j",
		async (tools) => {
			const pi = await startSession({ tools });
			await pi.prompt(FIX);
			expect(pi.requests[0].tools).toEqual(tools);
		},
	);

	test("under a read-only mode, whose limits our own tools' arrival does not undo", async () => {
		const workspace = await testWorkspace({
			script: [calling("str_replace_editor", { command: "create", path: "new.txt", file_text: "x" })],
		});
		const readOnly = workspace.extension("ro", 'pi.on("session_start", () => pi.setActiveTools(["read", "bash"]));');
		const tools = ["read", "bash", "edit", "write", "str_replace_editor"];
		const pi = await startSession({ workspace, tools, extensions: [readOnly, PACKAGE] });
		await pi.prompt(FIX);
		expect(pi.requests[0].tools).toEqual(["read", "bash"]);
		expect(pi.requests[1].last).toBe("Error: The write tool is not available in this session.");
	});

	test("when another extension owns the editor's name, which is said with the remedy", async () => {
		const tool = { name: "str_replace_editor", description: "Theirs", parameters: { type: "object", properties: {} } };
		const pi = await startSession({ factories: [(api) => api.registerTool(tool)] });
		await pi.prompt(FIX);
		expect(pi.requests[0].tools).toEqual(["read", "bash", "edit", "write", "str_replace_editor", "pi_dsh_status"]);
		expect(pi.notices).toEqual([expect.stringMatching(/str_replace_editor belongs to .*"pi remove"/)]);
	});
});
