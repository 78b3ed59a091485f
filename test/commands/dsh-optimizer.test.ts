import { expect, test, vi } from "vitest";
import { runPi } from "../support/cli.ts";
import { startSession, testWorkspace } from "../support/session.ts";

const FILE = "pi-dsh-optimizer.json";

test("arguments work in print mode, and keep the file's other keys and comments", async () => {
	const original = '{\r\n  // mine\r\n  "models": ["deepseek"], // too\r\n  "opening": "off",\r\n}\r\n';
	const workspace = await testWorkspace({ agentFiles: { [FILE]: `\uFEFF${original}` } });
	const commands = ["text Think  twice.", "mode remove", "preview", "preview mode replace", "path"];
	const { stderr, code } = await runPi(workspace, ["-p", ...commands.map((args) => `/dsh-optimizer ${args}`)]);
	expect(stderr).toMatch(/^Help users[\s\S]*^Think {2}twice\.\n\nHelp users[\s\S]*pi-dsh-optimizer\.json\n$/m);
	expect([code, workspace.requests, workspace.readAgentFile(FILE)]).toEqual([
		0,
		[],
		expect.stringContaining('"mode": "remove"'),
	]);
	await runPi(workspace, ["-p", "/dsh-optimizer reset"]);
	expect(workspace.readAgentFile(FILE)).toBe(original);
});

test.each([
	["mode loud", "{}", 'takes one of replace, remove, keep, not "loud"'],
	["frob", "{}", "takes one of mode, text, opening, preview, reset, path"],
	["reset", '{ "mode": ', "was not changed: invalid JSON at line 1"],
])("/dsh-optimizer %s on %s fails and writes nothing", async (args, content, cause) => {
	const workspace = await testWorkspace({ agentFiles: { [FILE]: content } });
	const { stderr, code } = await runPi(workspace, ["-p", `/dsh-optimizer ${args}`]);
	const unwrapped = stderr.replace(/\n +/g, " ");
	expect([code, unwrapped, workspace.readAgentFile(FILE)]).toEqual([1, expect.stringContaining(cause), content]);
});

test("the menu previews a change before saving it, and the next request follows it", async () => {
	const select = async (_title, options) => options.find((option) => /^(?:mode|remove) /.test(option));
	const confirm = vi.fn().mockResolvedValueOnce(false).mockResolvedValue(true);
	const pi = await startSession({ agentFiles: { [FILE]: { opening: "off" } }, ui: { select, confirm } });
	for (const text of ["/dsh-optimizer", "Fix it", "/dsh-optimizer", "Fix it"]) await pi.prompt(text);
	expect(confirm.mock.calls[0][1]).toMatch(/^Help users/);
	expect(pi.requests.map(({ system }) => system.slice(0, 10))).toEqual(["When you r", "Help users"]);
});

test("a file that was broken during the session gives one warning", async () => {
	const pi = await startSession();
	pi.writeAgentFile(FILE, '{ "mode": ');
	for (const text of ["/dsh-optimizer preview", "/dsh-optimizer preview"]) await pi.prompt(text);
	expect(pi.notices.filter((notice) => notice.includes(`${FILE}: invalid JSON`))).toHaveLength(1);
});

test("an edit by hand applies from the next message, unless it breaks the file", async () => {
	const pi = await startSession({ agentFiles: { [FILE]: { opening: "off" } } });
	await pi.prompt("Fix it");
	pi.writeAgentFile(FILE, { opening: "off", mode: "remove" });
	await pi.prompt("Go on");
	pi.writeAgentFile(FILE, '{ "opening": ');
	await pi.prompt("And on");
	expect(pi.requests.map(({ system }) => system.slice(0, 10))).toEqual(["When you r", "Help users", "Help users"]);
});

test("a slip in model-routing.json is reported once, whichever command comes first", async () => {
	const pi = await startSession({ agentFiles: { "model-routing.json": {} } });
	pi.writeAgentFile("model-routing.json", '{ "quota": ');
	for (const text of ["/tiller budget", "Fix it"]) await pi.prompt(text);
	expect(pi.notices.filter((notice) => notice.includes("the quota guard is off"))).toHaveLength(1);
});

test("path offers an editor, which reopens with the user's text until it parses", async () => {
	const editor = vi.fn().mockResolvedValueOnce("{ oops").mockResolvedValue('{ "mode": "keep" }');
	const pi = await startSession({ ui: { confirm: async () => true, editor } });
	await pi.prompt("/dsh-optimizer path");
	expect(editor.mock.calls[1]).toEqual([expect.stringContaining("Not saved: invalid JSON"), "{ oops"]);
	expect(pi.readAgentFile(FILE)).toBe('{ "mode": "keep" }');
});

test.each([
	["dsh-optimizer", "mode re", ["mode replace", "mode remove"]],
	["router", "", ["auto", "spec", "react", "status"]],
	["tiller", "pin o", ["pin off"]],
	["tiller", "why fix", undefined],
	["tiller", "setup", undefined],
])("/%s completes %j", async (name, typed, values) => {
	const { session } = await startSession();
	const items = await session.extensionRunner.getCommand(name).getArgumentCompletions(typed);
	expect(items?.map(({ value }) => value)).toEqual(values);
});
