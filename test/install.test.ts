import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync } from "node:fs";
import { createServer } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { commitAll } from "./delegate/support.ts";
import { agentFile, delegating } from "./support/agents.ts";
import { runPi } from "./support/cli.ts";
import { isMinimal } from "./support/dsh.ts";
import { calling } from "./support/server.ts";
import { testWorkspace } from "./support/session.ts";
import { PACKAGE } from "./support/workspace.ts";

const BARE = { extensions: [], model: null };

/** What a clone holds: no dependencies and no generated preset. */
function freshCopy(folder) {
	const listed = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
		cwd: PACKAGE,
		encoding: "utf8",
	});
	for (const file of listed.split("\0").filter((file) => file && existsSync(join(PACKAGE, file)))) {
		cpSync(join(PACKAGE, file), join(folder, file));
	}
	return folder;
}

async function freePort() {
	const server = createServer();
	await once(server.listen(0, "127.0.0.1"), "listening");
	const { port } = server.address();
	await once(server.close(), "close");
	return port;
}

const ROUTES = {
	"a local path": () => PACKAGE,

	"a packed tarball"({ root }) {
		const cwd = freshCopy(join(root, "clone"));
		const name = execFileSync("npm", ["pack", "--pack-destination", root, "--loglevel=error"], {
			cwd,
			encoding: "utf8",
		});
		return `npm:pi-tiller@file:${join(root, name.trim().split("\n").at(-1))}`;
	},

	async "a git URL"({ root }) {
		commitAll(freshCopy(join(root, "git", "owner", "pi-tiller")));
		const port = await freePort();
		const flags = ["--export-all", "--listen=127.0.0.1", `--port=${port}`, `--base-path=${join(root, "git")}`];
		const daemon = spawn("git", ["daemon", ...flags], { stdio: "ignore" });
		onTestFinished(() => void daemon.kill());
		const url = `git://127.0.0.1:${port}/owner/pi-tiller`;
		await vi.waitFor(() => execFileSync("git", ["ls-remote", url], { stdio: "ignore" }), { timeout: 10_000 });
		return `git:${url}`;
	},
};

test.each(Object.keys(ROUTES))(
	"installed from %s, it opens, lifts and delegates",
	async (route) => {
		const workspace = await testWorkspace({
			files: { "AGENTS.md": "Use tabs." },
			agentFiles: { "agents/worker.md": agentFile() },
			script: [calling("bash", { command: "ls" }), delegating({ agent: "worker", task: "a" }), "From the child."],
		});
		// npm needs the caller's own settings to reach the registry.
		const env = { ...process.env, ...workspace.env, HOME: homedir(), PI_OFFLINE: undefined };
		const installed = await runPi(workspace, ["install", await ROUTES[route](workspace)], { ...BARE, env });
		expect(installed.code, installed.stderr).toBe(0);

		const ran = await runPi(workspace, ["-p", "/dsh-optimizer mode keep", "Fix the crash"], { extensions: [] });
		expect(ran).toEqual({ code: 0, stdout: "Done.\n", stderr: "Saved mode=keep.\n" });
		expect(workspace.requests.map(isMinimal)).toEqual([true, false, false, false]);
		expect(workspace.requests[1].system.match(/<name>model-routing</g)).toHaveLength(1);
		expect(workspace.requests[3].toolResults).toEqual(["AGENTS.md\n", expect.stringContaining("From the child.")]);
	},
	180_000,
);
