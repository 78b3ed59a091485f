// Several features at once, through the real CLI. Each has its own tests elsewhere.
import { describe, expect, it } from "vitest";
import { commitAll, git } from "./delegate/support.ts";
import { bash, copiesOnDisk, write } from "./delegate/workspace/support.ts";
import { agentFile, delegating } from "./support/agents.ts";
import { runPi, startRpc } from "./support/cli.ts";
import { calling } from "./support/server.ts";
import { testWorkspace } from "./support/session.ts";
import { PACKAGE } from "./support/workspace.ts";

const SECRET = "sk-live-4f9a77";
const MASK = `pi.on("before_provider_request", ({ payload }) =>
	JSON.parse(JSON.stringify(payload).replaceAll("${SECRET}", "[masked]")));`;
const AUTO = { model: "tiller/auto" };
const UNAVAILABLE = { status: 503, error: "overloaded" };

/** A repository with the agent `worker`. `replies` has a list for each model id; a model past its list says "Done.". */
async function startProject({ routing = {}, agent, files, replies, optimizer = {} }) {
	const workspace = await testWorkspace({
		files: { "app.js": "one\n", ...files },
		agentFiles: {
			"agents/worker.md": agentFile(agent),
			"model-routing.json": routing,
			"pi-dsh-optimizer.json": optimizer,
		},
		script: (request) => {
			const next = replies[request.model]?.shift() ?? "Done.";
			return typeof next === "function" ? next(request) : next;
		},
	});
	commitAll(workspace.cwd);
	return { ...workspace, to: (id) => workspace.requests.filter(({ model }) => model === id) };
}

describe("a worktree child", () => {
	it("that is forked, in the background, under the router and a mask, lands its work and leaks nothing", async () => {
		const task = { agent: "worker", task: "Edit app.js", context: "fork", isolation: "worktree", background: true };
		const project = await startProject({
			routing: { roles: { routine: "acme/strong:medium" } },
			files: { ".env": `KEY=${SECRET}\n` },
			replies: { strong: [bash("cat .env"), delegating(task)], worker: [bash("cat .env; echo two > app.js")] },
		});
		const extensions = [PACKAGE, project.extension("mask", MASK)];
		const { code } = await runPi(project, ["-p", "Fix the typo"], { ...AUTO, extensions });

		expect(code).toBe(0);
		expect(project.read("app.js")).toBe("two\n");
		expect(
			project
				.to("worker")
				.at(-1)
				.raw.match(/\[masked\]/g),
		).toHaveLength(2);
		expect(project.requests.filter(({ raw }) => raw.includes(SECRET))).toEqual([]);
		expect(project.to("strong").at(-1).last).toContain("merged");
		expect(copiesOnDisk(project)).toEqual([]);
	});

	it("on DeepSeek writes in the copy with the opening's editor, and cannot commit through a leaked call", async () => {
		const leakedCommit = [
			"<｜DSML｜function_calls>",
			'<｜DSML｜invoke name="bash">',
			'<｜DSML｜parameter name="command" string="true">git commit -am wip</｜DSML｜parameter>',
			"</｜DSML｜invoke>",
			"</｜DSML｜function_calls>",
		].join("\n");
		let userSawMidway: string;
		const project = await startProject({
			agent: { model: "deepseek/deepseek-flash:high" },
			replies: {
				strong: [delegating({ agent: "worker", task: "Edit app.js", isolation: "worktree" })],
				"deepseek-flash": [
					() => calling("str_replace_editor", { command: "create", path: `${project.cwd}/new.js`, file_text: "x" }),
					() => {
						userSawMidway = git(project.cwd, "status", "--porcelain");
						return leakedCommit;
					},
				],
			},
		});
		await runPi(project, ["-p", "Go"], { model: "acme/strong" });

		expect(project.to("deepseek-flash")[0].tools).toEqual(["bash", "str_replace_editor"]);
		expect(userSawMidway).toBe("");
		expect(project.to("deepseek-flash")[2].last).toContain("git commit");
		expect(project.read("new.js")).toBe("x");
		expect(git(project.cwd, "rev-list", "--count", "HEAD")).toBe("1");
	});

	it("keeps its copy when it moves to a spare on another API", async () => {
		const project = await startProject({
			agent: { fallback: "anthropic-style/poet:low" },
			replies: {
				strong: [delegating({ agent: "worker", task: "Edit", isolation: "worktree", context: "fork" })],
				worker: [write("first.js"), UNAVAILABLE],
				poet: [bash("cp first.js second.js")],
			},
		});
		await runPi(project, ["-p", "Remember the word zebra"], { model: "acme/strong" });

		expect(project.to("poet")[0].raw).toContain("zebra");
		expect([project.read("first.js"), project.read("second.js")]).toEqual(["x", "x"]);
	});

	it("that the budget stops lands nothing, and is merged by /tiller apply after a restart", async () => {
		const costly = { ...write("app.js", "two\n"), usage: { prompt_tokens: 2_000_000, completion_tokens: 0 } };
		const project = await startProject({
			routing: { budget: 1 },
			replies: { strong: [delegating({ agent: "worker", task: "Edit", isolation: "worktree" })], worker: [costly] },
		});
		const first = await runPi(project, ["--mode", "json", "Go"], { model: "acme/strong" });
		expect(project.requests).toHaveLength(2);
		expect(project.read("app.js")).toBe("one\n");

		const [id] = first.stdout.match(/worker-[0-9a-f]{6}/);
		const second = await runPi(project, ["--continue", "-p", `/tiller apply ${id}`], { model: "acme/strong" });
		expect(second.code).toBe(0);
		expect(project.read("app.js")).toBe("two\n");
	});

	it("does not share the lasting shell of an always-minimal parent", async () => {
		const project = await startProject({
			optimizer: { opening: "always-minimal" },
			files: { "lib/a.js": "" },
			replies: {
				"deepseek-flash": [bash("cd lib")],
				strong: [delegating({ agent: "worker", task: "Edit", isolation: "worktree", verify: "false" })],
				worker: [bash("echo two > app.js")],
			},
		});
		const rpc = startRpc(project);
		await rpc.prompt("Look around");
		await rpc.send({ type: "set_model", provider: "acme", modelId: "strong" });
		await rpc.prompt("Go");
		await rpc.stop();

		expect(project.to("strong").at(-1).last).toContain("files changed: app.js");
		expect(git(project.cwd, "status", "--porcelain")).toBe("");
	});
});

describe("the router", () => {
	it("passes over a model that a child found to be down", async () => {
		const project = await startProject({
			routing: { roles: { plan: "acme/strong:high", routine: ["acme/worker:medium", "acme/spare:low"] } },
			agent: { model: "routine" },
			replies: { strong: [delegating({ agent: "worker", task: "Look" }), "The plan."], worker: [UNAVAILABLE] },
		});
		await runPi(project, ["-p", "Plan the migration to Postgres", "Go ahead and implement it"], AUTO);

		expect(project.requests.map(({ model }) => model)).toEqual(["strong", "worker", "spare", "strong", "spare"]);
	});

	it("stays on the planner when a background result wakes it", async () => {
		const project = await startProject({
			routing: { roles: { plan: "acme/strong:high", routine: "acme/spare:low" } },
			replies: {
				strong: [delegating({ agent: "worker", task: "Look", background: true })],
				worker: [{ text: "Still the same error. Go ahead and implement it.", chunkSize: 5, chunkDelay: 30 }],
			},
		});
		await runPi(project, ["-p", "Plan the migration to Postgres"], AUTO);

		expect(project.to("strong").at(-1).last).toContain("Still the same error");
		expect(project.to("spare")).toEqual([]);
	});

	it("cuts a loop of the spare that took over, and shows one answer", async () => {
		const project = await startProject({
			routing: { roles: { routine: ["acme/worker:medium", "deepseek/deepseek-flash:high"] } },
			files: { "AGENTS.md": "Answer briefly." },
			replies: {
				worker: [UNAVAILABLE],
				"deepseek-flash": ["A draft.", { thinking: "Let me check the file again. ".repeat(800) }, "The answer."],
			},
		});
		const { stdout, code } = await runPi(project, ["-p", "Fix the typo"], AUTO);

		expect({ stdout, code }).toEqual({ stdout: "The answer.\n", code: 0 });
		expect(project.to("worker")).toHaveLength(1);
		expect(project.requests.at(-1).raw.length).toBeLessThan(20_000);
	});
});

describe("a fork of a routed DeepSeek parent", () => {
	it("begins with the parent's last request", async () => {
		const project = await startProject({
			routing: { roles: { routine: "deepseek/deepseek-flash:high" } },
			agent: { model: "routine", tools: "read" },
			files: { "AGENTS.md": "Answer briefly." },
			replies: { "deepseek-flash": [bash("ls"), delegating({ agent: "worker", task: "Look", context: "fork" })] },
		});
		await runPi(project, ["-p", "hmm, what about the thing"], AUTO);

		const [, parent, child] = project.requests;
		expect(child.last).toContain("Look");
		expect(child.body.tools).toEqual(parent.body.tools);
		expect(child.messages.slice(0, parent.messages.length)).toEqual(parent.messages);
	});
});
