import { expect, test } from "vitest";
import { commitAll, startParent } from "../delegate/support.ts";
import { agentFile, delegating } from "../support/agents.ts";
import { runPi } from "../support/cli.ts";
import { calling } from "../support/server.ts";
import { testWorkspace } from "../support/session.ts";
import { until } from "../support/terminal.ts";

/** A parent whose `command` resolves to what the command showed. */
async function startCommanding(options) {
	const pi = await startParent(options);
	const command = (text) => pi.prompt(`/tiller ${text}`).then(() => pi.notices.at(-1));
	return { ...pi, command };
}

test("agents, steer and stop work while a call runs", async () => {
	const pi = await startCommanding({ agentFiles: { "agents/Scout.md": agentFile() } });
	expect(await pi.command("agents")).toBe("No subagent has run in this session.");
	const long = "检查每一个文件".repeat(20);
	const waiting = calling("bash", { command: "until [ -e go ]; do sleep 0.05; done" });
	const tasks = [
		{ agent: "worker", task: "Wait \u001b[31mhere" },
		{ agent: "Scout", task: long },
	];
	const result = pi.delegate({ tasks }, ({ messages }) => (messages.length > 2 ? "Steered." : waiting));
	await until(() => expect(pi.childRequests()).toHaveLength(2));

	expect(await pi.command("agents")).toMatch(
		/^worker-\w+ +running \d+s +Wait here\nScout-\w+ +running \d+s +检查\S+…$/i,
	);
	expect((await pi.command("agents scout")).replace(/\s/g, "")).toContain(long);
	expect(await pi.command("steer worker")).toMatch(/^Usage: \/tiller steer <id> <text>/);
	expect(await pi.command("stop nobody")).toMatch(/^No subagent has the id "nobody"/);
	expect(await pi.command("steer WORKER /Use  Tabs")).toMatch(/^worker-\w+ will read that/);
	expect(await pi.command("stop scout")).toMatch(/^Stopped Scout-/i);
	pi.write("go", "");
	expect((await result).children.map(({ outcome }) => outcome)).toEqual(["done", "aborted"]);
	expect(pi.childRequests().at(-1).last).toBe("/Use  Tabs");
	expect(await pi.command("steer worker more")).toMatch(/has ended/);

	await pi.delegate({ agent: "worker", task: "Another" });
	expect(await pi.command("stop worker")).toMatch(/^"worker" could be worker-\w+, worker-\w+\.$/);
});

test("apply names a conflict and changes nothing, then merges once it is gone", async () => {
	const pi = await startCommanding({ files: { "a.txt": "old\n" } });
	commitAll(pi.cwd);
	const { child } = await pi.delegate({ agent: "worker", task: "Edit", isolation: "worktree", verify: "false" }, [
		calling("write", { path: "a.txt", content: "child\n" }),
	]);
	await until(() => expect(pi.notices.join().replace(/\s+/g, " ")).toContain(`/tiller apply ${child.id}`));
	pi.write("a.txt", "user\n");
	expect([await pi.command(`apply ${child.id}`), pi.read("a.txt")]).toEqual([
		expect.stringMatching(/not merged.*conflict in a\.txt/),
		"user\n",
	]);
	pi.write("a.txt", "old\n");
	expect([await pi.command(`apply ${child.id}`), pi.read("a.txt")]).toEqual([
		expect.stringMatching(/is merged[\s\S]*a\.txt/),
		"child\n",
	]);
});

test("in print mode a child's warning goes to stderr", async () => {
	const workspace = await testWorkspace({
		files: { "a.txt": "a" },
		agentFiles: { "agents/worker.md": agentFile() },
		script: [
			delegating({ agent: "worker", task: "Edit", writable: ["src"] }),
			calling("bash", { command: "echo b > a.txt" }),
		],
	});
	commitAll(workspace.cwd);
	const { stdout, stderr } = await runPi(workspace, ["-p", "Go"], { model: "acme/strong" });
	expect(stderr.replace(/\s+/g, " ")).toMatch(/tiller: subagent worker-\w+: .*outside writable: a\.txt/);
	expect(stdout).toBe("Done.\n");
});
