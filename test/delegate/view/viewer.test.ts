import { describe, expect, test } from "vitest";
import { agentFile, delegating } from "../../support/agents.ts";
import { calling } from "../../support/server.ts";
import { testWorkspace } from "../../support/session.ts";
import { hasTmux, startTerminal, until } from "../../support/terminal.ts";
import { commitAll } from "../support.ts";

const waitingFor = (file) => calling("bash", { command: `until [ -e ../${file} ]; do sleep 0.1; done` });

/** Scripts the parent by a list, and each child by the list under its task. */
function byTask(parent, children) {
	return ({ model, userTexts }) => (model === "strong" ? parent : children[userTexts[0]]).shift() ?? "Done.";
}

describe.skipIf(!hasTmux)("in the terminal", () => {
	test("three children go to the background; one is steered, one stopped, and the third's diff read", async () => {
		const tasks = ["Find every caller of parse()", "Run the slow tests", "把问候语改成中文"];
		const workspace = await testWorkspace({
			files: { "greet.js": 'export const greeting = "Hello";\n' },
			agentFiles: { "agents/worker.md": agentFile() },
			script: byTask(
				[delegating({ tasks: tasks.map((task) => ({ agent: "worker", task })) }), "They are running.", "It is noon."],
				{
					[tasks[0]]: [{ thinking: "I will search first.", ...waitingFor("steered") }, "Two callers, both in src."],
					[tasks[1]]: [waitingFor("never")],
					[tasks[2]]: [
						calling("edit", { path: "greet.js", edits: [{ oldText: "Hello", newText: "你好" }] }),
						waitingFor("finish"),
						"\u001b[2J\u001b]0;title\u0007已改好。",
					],
				},
			),
		});
		commitAll(workspace.cwd);
		workspace.env.PI_MODEL_ROUTING_CONCURRENCY = "3";
		const terminal = await startTerminal(workspace, { model: "acme/strong", columns: 80, rows: 40 });
		const { press, shows, submit } = terminal;
		await shows(/把问候语改成中文\n +› bash until/);
		await shows("Subagents: 3 running · F2");

		press("F2");
		await shows("b background");
		press("b");
		await shows("They are running.");
		await shows("Subagents: 3 in the background");
		submit("What time is it?");
		await shows("It is noon.");

		press("F2");
		await shows("enter read");
		press("Enter");
		await shows(/> Find every caller[\s\S]*I will search first\.[\s\S]*› bash until/);
		press("s");
		submit("Only look in src");
		await shows("> Only look in src (not read yet)");
		workspace.write("../steered", "");
		await shows(/> Only look in src\n[\s\S]*Two callers/);
		expect(workspace.requests.some(({ model, last }) => model === "worker" && last === "Only look in src")).toBe(true);

		press("q", "Down", "x");
		await shows(/Stop worker-\w+\?/);
		press("y");
		await shows(/■ worker-\w+ +stopped/);

		press("Down", "d");
		await shows(/-export const greeting = "Hello";\n \+export const greeting = "你好";/);
		workspace.write("../finish", "");
		press("d");
		await shows("已改好。");
		press("F2");
		await terminal.hides("Subagents");
		const finished = /✓ worker-\w+ done .*acme\/worker.*\n +把问候语改成中文\n +› 已改好。\n +files changed: greet\.js/;
		await shows(finished);
		await until(() =>
			expect(workspace.requests.at(-1)).toMatchObject({
				last: expect.stringContaining("已改好"),
				answeredAt: expect.any(Number),
			}),
		);
		await terminal.hides("Working");

		submit("/reload");
		await shows("Reloaded");
		await shows(finished);
		submit("/tiller agents");
		await shows("enter read");
		press("Enter");
		await shows(/› edit greet\.js[\s\S]*已改好。/);
	}, 120_000);
});
