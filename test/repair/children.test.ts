import { expect, test } from "vitest";
import { startParent } from "../delegate/support.ts";
import { agentFile, delegating } from "../support/agents.ts";
import { runPi } from "../support/cli.ts";
import { calling } from "../support/server.ts";
import { testWorkspace } from "../support/session.ts";
import { APIS } from "../support/workspace.ts";
import { v4, write } from "./grammars.ts";

const TASK = { agent: "worker", task: "Fix it." };
const LOOK = calling("bash", { command: "ls" });
const LOOPING = { text: `The cache is stale.\n${"I have fixed it now. ".repeat(1000)}`, hang: true };

const workerOn = (model) => ({ agentFiles: { "agents/worker.md": agentFile({ model: `${model}:low` }) } });

test.each(APIS)("a child's replies are repaired on $api", async ({ deepseek }) => {
	const pi = await startParent(workerOn(deepseek));
	const replies = [LOOK, LOOPING, { thinking: `Write it.\n${v4(write("a.txt", "hi"))}` }, {}, "Written."];
	const { isError, text } = await pi.delegate(TASK, replies);
	expect([isError, pi.read("a.txt")]).toEqual([false, "hi"]);
	expect(text).toContain("Written.");
});

test.each([
	["keeps looping", APIS[0].deepseek, LOOPING, 4, "looped again"],
	["loops in its answer", APIS[2].other, LOOPING, 4, "looped again"],
	["loops in its reasoning", APIS[1].other, { thinking: LOOPING.text, hang: true }, 4, "looped again"],
	["runs away", APIS[1].other, LOOK, 10, "kept repeating"],
	["says nothing", APIS[2].other, {}, 3, /no answer|empty/],
])("a child that %s fails, on %s", async (_case, model, reply, requests, reason) => {
	const pi = await startParent(workerOn(model));
	const { isError, text } = await pi.delegate(TASK, [LOOK, ...Array(20).fill(reply)]);
	expect([isError, pi.childRequests().length]).toEqual([true, requests]);
	expect(text).toMatch(reason);
});

test("a child's failure is not the parent's exit code", async () => {
	const parent = [delegating(TASK), "The worker got stuck."];
	const script = ({ model }) => (model === "writer" ? parent.shift() : LOOK);
	const workspace = await testWorkspace({ script, ...workerOn("acme/worker") });
	const { stdout, code } = await runPi(workspace, ["-p", "Go."], { model: "acme/writer" });
	expect({ stdout, code }).toEqual({ stdout: "The worker got stuck.\n", code: 0 });
	expect(workspace.requests.at(-1).last).toContain("kept repeating");
});

test("a run that a spare finishes exits with 0", async () => {
	const routing = { roles: { routine: ["acme/worker:low", "acme/spare:low"] } };
	const script = ({ model }) => (model === "spare" ? "Fixed." : {});
	const workspace = await testWorkspace({ script, agentFiles: { "model-routing.json": routing } });
	const { stdout, code } = await runPi(workspace, ["-p", "Rename foo to bar."], { model: "tiller/auto" });
	expect({ stdout, code }).toEqual({ stdout: "Fixed.\n", code: 0 });
	expect(workspace.requests.map(({ model }) => model)).toEqual(["worker", "worker", "spare"]);
});
