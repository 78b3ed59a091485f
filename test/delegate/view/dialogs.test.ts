import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { agentFile, delegating } from "../../support/agents.ts";
import { calling } from "../../support/server.ts";
import { testWorkspace } from "../../support/session.ts";
import { hasTmux, startTerminal, until } from "../../support/terminal.ts";
import { PACKAGE } from "../../support/workspace.ts";
import { startParent } from "../support.ts";

const GATE = `pi.on("tool_call", async ({ toolName, input }, ctx) => {
	if (toolName !== "bash") return;
	const ownDialog = async (_tui, _theme, _keys, done) => {
		await new Promise((resolve) => setTimeout(resolve, 50));
		return { render: () => ["Allow? y/n"], invalidate() {}, handleInput: (key) => done(key === "y") };
	};
	const answer = input.command.includes("custom") ? ctx.ui.custom(ownDialog) : ctx.ui.confirm("Allow?", input.command);
	if (!(await answer)) return { block: true, reason: "no" };
});`;

const touching = (file) => calling("bash", { command: `touch ${file}` });

describe("outside the terminal", () => {
	/** A parent whose gate asks before each command. `questions` holds each one with its `answer`. */
	async function startGated() {
		const workspace = await testWorkspace({ agentFiles: { "agents/worker.md": agentFile() } });
		const questions = [];
		const confirm = (_title, command) => new Promise((answer) => questions.push({ command, answer }));
		const pi = await startParent({
			workspace,
			extensions: [PACKAGE, workspace.extension("gate", GATE)],
			ui: { confirm },
		});
		return { pi, questions, made: (file) => existsSync(join(pi.cwd, file)) };
	}

	test("a stopped child's question holds up nobody, and a late yes runs nothing", async () => {
		const { pi, questions, made } = await startGated();
		const tasks = ["one", "two"].map((task) => ({ agent: task, task }));
		for (const { agent } of tasks) pi.writeAgentFile(`agents/${agent}.md`, agentFile());
		const result = pi.delegate({ tasks }, { one: [touching("one")], two: [touching("two")] });
		await until(() => expect(pi.childRequests()).toHaveLength(2));
		await until(() => expect(questions).toHaveLength(1));
		const first = questions[0].command.slice(-3);
		await pi.prompt(`/tiller stop ${first}`);
		await until(() => expect(questions).toHaveLength(2));
		for (const { answer } of questions) answer(true);
		const { children } = await result;
		expect(children.map(({ agent, outcome }) => [outcome, made(agent)])).toEqual(
			tasks.map(({ agent }) => (agent === first ? ["aborted", false] : ["done", true])),
		);
	});

	test("a child's call waits while the parent's question is open", async () => {
		const { pi, questions, made } = await startGated();
		const parent = [delegating({ agent: "worker", task: "a", background: true }), touching("parent")];
		const child = [touching("child")];
		pi.server.script = async ({ model }) => {
			if (model !== "worker") return parent.shift() ?? "Noted.";
			await until(() => expect(questions).not.toEqual([]));
			return child.shift() ?? "Done.";
		};
		const running = pi.prompt("Go");
		await until(() => expect(pi.requests.find(({ model }) => model === "worker")?.answeredAt).toBeDefined());
		await sleep(500);
		expect(questions.map(({ command }) => command)).toEqual(["touch parent"]);
		questions[0].answer(true);
		await until(() => expect(questions).toHaveLength(2));
		questions[1].answer(true);
		await running;
		await until(() => expect(made("child")).toBe(true));
	});
});

test.skipIf(!hasTmux)(
	"typing never answers a child's dialog, the viewer makes way for it, and it closes when the child ends",
	async () => {
		const turns = [0, 1, 2].map(() => Promise.withResolvers());
		const replies = turns.map(({ promise }) => promise);
		const parent = [delegating({ agent: "worker", task: "Touch files", background: true })];
		const workspace = await testWorkspace({
			agentFiles: { "agents/worker.md": agentFile() },
			script: ({ model }) => (model === "worker" ? replies.shift() : parent.shift()) ?? "Done.",
		});
		const made = (file) => existsSync(join(workspace.cwd, file));
		const extensions = [workspace.extension("gate", GATE)];
		const terminal = await startTerminal(workspace, { model: "acme/strong", columns: 80, rows: 30, extensions });
		const { press, type, shows, hides } = terminal;
		await shows("Done.");

		type("half a ");
		await shows("half a");
		turns[0].resolve(touching("one"));
		await shows(/This question is about subagent worker-\w+: bash touch one/);
		press("thought", "Space", "想法", "Enter");
		await shows("Your typing is kept");
		await sleep(1500);
		expect([made("one"), terminal.screen()]).toEqual([false, expect.stringContaining("Allow?")]);
		press("Enter");
		await until(() => expect(made("one")).toBe(true));
		await shows("half a thought 想法");

		press("C-u");
		terminal.submit("/tiller agents");
		await shows("enter read");
		turns[1].resolve(touching("custom"));
		await shows(/This question is about .* touch custom[\s\S]*Allow\? y\/n/);
		await sleep(1500);
		press("y");
		await shows("enter read");
		await until(() => expect(made("custom")).toBe(true));
		press("q");
		await hides("enter read");
		turns[2].resolve("Finished.");
		await shows("result from the background");

		parent.push(delegating({ agent: "worker", task: "Time out", timeout: 10 }), "It timed out.");
		replies.push(touching("three"));
		await hides("Working");
		terminal.submit("Again");
		await shows(/Allow\?\n.*touch three/);
		await shows("It timed out.");
		expect([made("three"), terminal.screen()]).toEqual([false, expect.not.stringContaining("Allow?")]);
	},
	120_000,
);

test.skipIf(!hasTmux)("a key meant for a child's dialog does not answer the parent's that covers it", async () => {
	const covering = Promise.withResolvers();
	const parent = [delegating({ agent: "worker", task: "Touch a file", background: true }), covering.promise];
	const child = [touching("child")];
	const workspace = await testWorkspace({
		agentFiles: { "agents/worker.md": agentFile() },
		script: ({ model }) => (model === "worker" ? child : parent).shift() ?? "Done.",
	});
	const made = () => ["parent", "child"].filter((file) => existsSync(join(workspace.cwd, file)));
	const extensions = [workspace.extension("gate", GATE)];
	const { press, shows } = await startTerminal(workspace, { model: "acme/strong", columns: 80, extensions });
	await shows(/Allow\?\n.*touch child/);
	covering.resolve(touching("parent"));
	await shows(/Allow\?\n.*touch parent/);
	press("Enter");
	await shows("Pause for a second");
	await sleep(1500);
	expect(made()).toEqual([]);
	press("Enter");
	await until(() => expect(made()).toEqual(["parent"]));
	await sleep(1500);
	press("Enter");
	await until(() => expect(made()).toEqual(["parent", "child"]));
});
