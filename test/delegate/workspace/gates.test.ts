import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agentFile, delegating } from "../../support/agents.ts";
import { runPi } from "../../support/cli.ts";
import { calling } from "../../support/server.ts";
import { testWorkspace } from "../../support/session.ts";
import { PACKAGE, piExample } from "../../support/workspace.ts";
import { commitAll } from "../support.ts";
import { bash, copiesOnDisk, ISOLATED, write } from "./support.ts";

const GATE = String.raw`pi.on("tool_call", async ({ toolName, input }) => {
	const words = input.path ?? input.command;
	if (toolName === "subagent") return;
	(await import("node:fs")).appendFileSync(process.env.HOME + "/seen", words + "\n");
	if (/机密\/|^make deploy/.test(words)) return { block: true, reason: "gated" };
});`;

test.each(["before", "after"])("gates loaded %s us judge the child's words, and never see the copy", async (order) => {
	const workspace = await testWorkspace({
		files: { "机密/key": "hidden" },
		agentFiles: { "agents/worker.md": agentFile() },
	});
	const { cwd, root, agentDir } = workspace;
	commitAll(cwd);
	const copy = () => join(agentDir, "tiller-work", copiesOnDisk(workspace)[0], "live/copy/project");
	workspace.server.script = [
		delegating({ ...ISOLATED, verify: `test -e ${cwd}/open` }),
		write("机密/a"),
		write(`${cwd}/机密/b`),
		calling("read", { path: "~/project/机密/key" }),
		() => write(`${copy()}/机密/c`),
		() => bash(`cat ${copy()}/机密/key`),
		bash("make deploy"),
		write(`${cwd}/.env`),
		write(`${cwd}/open`),
	];
	const gates = [workspace.extension("gate", GATE), piExample("protected-paths.ts")];
	const extensions = order === "before" ? [...gates, PACKAGE] : [PACKAGE, ...gates];
	await runPi(workspace, ["-p", "Go"], { model: "acme/writer", extensions });

	expect(readFileSync(join(root, "seen"), "utf8").trim().split("\n")).toEqual([
		"机密/a",
		`${cwd}/机密/b`,
		"~/project/机密/key",
		`${cwd}/机密/c`,
		`cat ${cwd}/机密/key`,
		"make deploy",
		`${cwd}/.env`,
		`${cwd}/open`,
		`test -e ${cwd}/open`,
	]);
	expect(workspace.requests.at(-2).toolResults.slice(0, 6)).toEqual(Array(6).fill("gated"));
	expect([workspace.read("open"), existsSync(join(cwd, ".env"))]).toEqual(["x", false]);
});
