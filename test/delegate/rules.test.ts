import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { describe, expect, test, vi } from "vitest";
import { agentFile } from "../support/agents.ts";
import { isMinimal } from "../support/dsh.ts";
import { call, calling } from "../support/server.ts";
import { testWorkspace } from "../support/session.ts";
import { commitAll, git, startParent } from "./support.ts";

const TASK = { agent: "worker", task: "a" };
const bash = (command) => calling("bash", { command });
const write = (path) => call("write", { path, content: "x" });
const withAgent = (fields) => ({ "agents/worker.md": agentFile(fields) });

describe("writable", () => {
	test("refuses writes through .., links and look-alike prefixes", async () => {
		const pi = await startParent({ files: { "src/a": "", "other/a": "" } });
		symlinkSync("../other", join(pi.cwd, "src/link"));
		symlinkSync("../other/new", join(pi.cwd, "src/dangling"));
		const refused = ["src/../b", "src-old/b", "src/link/b", "src/dangling", "~/b"].map(write);
		const edit = call("edit", { path: "other/a", edits: [{ oldText: "a", newText: "b" }] });
		const { child } = await pi.delegate({ ...TASK, writable: ["src"] }, [
			{ calls: [...refused, edit, write("src/deep/ok")] },
		]);
		expect(pi.childRequests()[1].toolResults.map((text) => text.startsWith("Refused"))).toEqual([
			...Array(6).fill(true),
			false,
		]);
		expect(child.changed).toEqual(["src/deep/ok"]);
	});

	test.each([
		["a repository", commitAll],
		["a plain folder", () => {}],
	])("reports what a command changed outside, in %s", async (_where, prepare) => {
		const script = "echo 1 > src/in; echo 2 >> dirty; rm gone; echo 3 > '新 file'; echo 4 >> .env";
		const files = {
			"src/a": "",
			dirty: "",
			gone: "",
			untouched: "",
			".env": "",
			".gitignore": ".env",
			"run.sh": script,
		};
		const pi = await startParent({ files });
		prepare(pi.cwd);
		for (const path of ["dirty", "untouched"]) pi.write(path, "the user's own edit");
		const { child, text } = await pi.delegate({ ...TASK, writable: ["src"] }, [bash("sh run.sh; echo 5 > ../beyond")]);
		const outside = [".env", join(pi.root, "beyond"), "dirty", "gone", "新 file"];
		expect([child.outside.sort(), child.changed.sort()]).toEqual([outside, [...outside, "src/in"].sort()]);
		expect(text).toContain("WARNING, a command changed files outside writable");
	});

	test.each([
		["an inner repository", (cwd) => [commitAll(cwd), commitAll(join(cwd, "lib"))], []],
		["a submodule", (cwd) => [commitAll(join(cwd, "lib")), commitAll(cwd)], []],
		["a project that an outer repository ignores", (cwd) => commitAll(join(cwd, "..")), ["../.gitignore"]],
	])("sees each change inside %s", async (_where, prepare, ignoreFiles) => {
		const pi = await startParent({ files: { "lib/a": "", "run.sh": "echo 1 >> lib/a" } });
		for (const path of ignoreFiles) pi.write(path, "*");
		prepare(pi.cwd);
		for (const _time of ["clean", "dirty"]) {
			expect((await pi.delegate({ ...TASK, writable: [] }, [bash("sh run.sh")])).child.outside).toEqual(["lib/a"]);
		}
	});

	test("does not blame a command for transcripts in a session folder inside the project", async () => {
		const workspace = await testWorkspace({ agentFiles: withAgent() });
		const sessionManager = SessionManager.create(workspace.cwd, join(workspace.cwd, "sessions"));
		const pi = await startParent({ workspace, sessionManager });
		const { children } = await pi.delegate(
			{ tasks: [TASK, { ...TASK, task: "b" }], writable: ["begun"] },
			{
				a: [bash("touch begun; until grep -rq 'FINIS[H]' sessions; do sleep 0.05; done")],
				b: [bash("until [ -e begun ]; do sleep 0.05; done"), "FINISH"],
			},
		);
		expect(children.flatMap(({ outside }) => outside)).toEqual([]);
	});

	test("takes no patterns", async () => {
		const pi = await startParent();
		expect((await pi.delegate({ ...TASK, writable: ["src/**"] })).text).toMatch(/not patterns\. Nothing was run/);
	});
});

test("parallel children's changes are told apart, and a file that both wrote is named", async () => {
	const pi = await startParent();
	commitAll(pi.cwd);
	const { children, text } = await pi.delegate(
		{ tasks: [TASK, { ...TASK, task: "b" }] },
		{
			a: [bash("touch left.txt; sleep 0.3"), { calls: [write("both.txt")] }],
			b: [bash("touch right.txt; sleep 0.3"), { calls: [write("./both.txt")] }],
		},
	);
	expect(children.map(({ changed }) => changed.join())).toEqual(["left.txt,both.txt", "right.txt,both.txt"]);
	expect(text).toMatch(/^WARNING, overlap: more than one child wrote both\.txt \(worker-\w+ and worker-\w+\)\n/);
});

test("a file that children of two calls in one reply both wrote is named, and not in the next reply", async () => {
	const pi = await startParent();
	const writing = ({ toolResults }) => (toolResults.length > 0 ? "Written." : { calls: [write("both.txt")] });
	await pi.delegate({ calls: [call("subagent", TASK), call("subagent", TASK)] }, writing);
	expect(pi.requests.at(-1).toolResults.join()).toContain("more than one child wrote both.txt");
	expect((await pi.delegate(TASK, writing)).text).not.toContain("overlap");
});

test("a child cannot delegate or commit, and a commit that slips through is reported", async () => {
	const files = { "sneak.sh": "echo x > new; git add .; git -c user.name=T -c user.email=t@example.com commit -qm x" };
	const pi = await startParent({ files, agentFiles: withAgent({ tools: "bash, subagent" }) });
	commitAll(pi.cwd);
	const head = git(pi.cwd, "rev-parse", "--short=12", "HEAD");
	const commands = [
		"env A=1 sh -c 'git -C . commit --allow-empty -m x'",
		"git log --format=%s; echo git commit",
		"sh sneak.sh",
	];
	const { text, child } = await pi.delegate(TASK, commands.map(bash));
	const { tools, toolResults } = pi.childRequests().at(-1);
	expect([tools, ...toolResults.slice(0, 2)]).toEqual([
		["bash"],
		expect.stringContaining("may not commit"),
		"Start\ngit commit\n",
	]);
	expect(text).toContain(`HEAD moved: ${head} to `);
	expect(child.changed).toEqual(["new"]);
});

describe("verify", () => {
	test("overrules a false claim and stops a chain", async () => {
		const pi = await startParent();
		const chain = [{ ...TASK, verify: "true" }, { ...TASK, verify: "seq 100; echo 2 failed >&2; exit 3" }, TASK];
		const { children, text, isError } = await pi.delegate({ chain }, () => "All tests pass.");
		expect([isError, ...children.map(({ outcome }) => outcome)]).toEqual([true, "done", "failed", "skipped"]);
		expect(text).toMatch(/passed, exit code 0[\s\S]*failed, exit code 3[\s\S]*2 failed/);
	});

	test("is never guessed, and a gate that blocks it fails the task", async () => {
		const gate = (api) =>
			api.on("tool_call", ({ toolName }) => (toolName === "bash" ? { block: true, reason: "no shell" } : undefined));
		const pi = await startParent({ factories: [gate] });
		expect((await pi.delegate({ ...TASK, task: "Run `npm test`" })).text).toContain("check: none");
		expect((await pi.delegate({ ...TASK, verify: "true" })).child).toMatchObject({
			outcome: "failed",
			check: { output: "no shell" },
		});
	});
});

describe("the parent's limits", () => {
	test("--tools binds a child, whatever its file asks for", async () => {
		const pi = await startParent({
			tools: ["read", "subagent"],
			agentFiles: withAgent({ tools: "read, write, bash, ls" }),
		});
		const { text } = await pi.delegate(TASK, [
			{ calls: [write("x"), call("str_replace_editor", { command: "create", path: "x", file_text: "" })] },
		]);
		expect([pi.childRequests()[0].tools, existsSync(join(pi.cwd, "x"))]).toEqual([["read"], false]);
		expect(text).toContain("cannot lend: write, bash, ls");
	});

	test("gates ask one question at a time and name the child, while commands still overlap", async () => {
		let [open, most] = [0, 0];
		const confirm = async () => {
			most = Math.max(most, ++open);
			await sleep(100);
			return open-- > 0;
		};
		const gate = (api) =>
			api.on(
				"tool_call",
				async ({ toolName }, ctx) => void (toolName === "bash" && (await ctx.ui.confirm("Allow?", ""))),
			);
		const setWidget = vi.fn();
		const pi = await startParent({ factories: [gate], ui: { confirm, setWidget } });
		const meet = (mine, theirs) => [bash(`touch ${mine}; until [ -e ${theirs} ]; do sleep 0.05; done`)];
		const { children } = await pi.delegate(
			{ tasks: [TASK, { ...TASK, task: "b" }], timeout: 20 },
			{ a: meet("a", "b"), b: meet("b", "a") },
		);
		expect([most, ...children.map(({ outcome }) => outcome)]).toEqual([1, "done", "done"]);
		for (const { id } of children)
			expect(setWidget).toHaveBeenCalledWith("tiller-asking", [expect.stringContaining(id)]);
	});

	test.each([
		["a timeout", { timeout: 3 }, "failed"],
		["an abort", {}, "aborted"],
	])("%s ends the wait at a gate, where a late yes runs nothing", async (_what, limit, outcome) => {
		const answer = Promise.withResolvers();
		const confirm = vi.fn(() => {
			if (!limit.timeout) void pi.session.abort();
			return answer.promise;
		});
		const gate = (api) =>
			api.on(
				"tool_call",
				async ({ input }, ctx) => void (input.command === "touch late" && (await ctx.ui.confirm("Allow?", ""))),
			);
		const pi = await startParent({ factories: [gate], ui: { confirm } });
		const { children } = await pi.delegate({ tasks: [TASK, TASK], ...limit }, () => bash("touch late"));
		expect(children.map(({ outcome }) => outcome)).toEqual([outcome, outcome]);
		answer.resolve(true);
		expect((await pi.delegate(TASK, [bash("touch next")])).child.changed).toEqual(["next"]);
		expect([confirm.mock.calls.length, existsSync(join(pi.cwd, "late"))]).toEqual([1, false]);
	});
});

test("a child has ls, an extension's tool and its provider, and the parent's prefix stays", async () => {
	const workspace = await testWorkspace({
		files: { "a.txt": "" },
		agentFiles: withAgent({ model: "ext/own:off", tools: "ls, mcp__db__*" }),
	});
	const extension = (api) => {
		const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
		const models = [
			{ id: "own", name: "Own", reasoning: false, input: ["text"], cost, contextWindow: 99_000, maxTokens: 999 },
		];
		api.registerProvider("ext", {
			baseUrl: workspace.server.url,
			apiKey: "ext-key",
			api: "openai-completions",
			headers: { "x-team": "blue" },
			models,
		});
		const execute = async () => ({ content: [{ type: "text", text: "3 rows" }] });
		api.registerTool({
			name: "mcp__db__count",
			description: "Counts",
			parameters: { type: "object", properties: {} },
			exposure: "deferred",
			execute,
		});
	};
	const pi = await startParent({ workspace, factories: [extension] });
	await pi.delegate(TASK, [{ calls: [call("ls"), call("mcp__db__count")] }]);
	expect(pi.childRequests()[1]).toMatchObject({
		toolResults: ["a.txt", "3 rows"],
		headers: { authorization: "Bearer ext-key", "x-team": "blue" },
	});
	const [before, after] = [pi.requests[0], pi.requests.at(-1)];
	expect([after.system, after.tools]).toEqual([before.system, before.tools]);
});

test("a DeepSeek child gets the opening, with its role as a standing instruction, and the repairs", async () => {
	const pi = await startParent({ agentFiles: withAgent({ model: "deepseek/deepseek-flash:high" }) });
	const leaked =
		'<｜DSML｜tool_calls><｜DSML｜invoke name="bash"><｜DSML｜parameter name="command" string="true">touch made</｜DSML｜parameter></｜DSML｜invoke></｜DSML｜tool_calls>';
	const { child } = await pi.delegate({ ...TASK, task: "Fix the crash" }, [bash("touch held"), leaked]);
	const [first, second] = pi.childRequests();
	expect([isMinimal(first), second.tools]).toEqual([true, ["read", "bash", "edit", "write"]]);
	expect([second.last, second.system]).toEqual([
		expect.stringMatching(/^Not run/),
		expect.stringContaining("You are the worker."),
	]);
	expect([child.changed, child.notes.length]).toEqual([["made"], 1]);
});
