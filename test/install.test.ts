import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { commitAll } from "./delegate/support.ts";
import { agentFile, delegating } from "./support/agents.ts";
import { runPi, startRpc } from "./support/cli.ts";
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

describe("where the install cannot generate the preset", () => {
	const PRESET = "owner/pi-tiller/generated/dsh-minimal.json";
	const TOOLS = join(PACKAGE, ".cache", "package-managers");
	const [PNPM, BUN] = ["pnpm", "bun"].map((name) => join(TOOLS, "node_modules", ".bin", name));

	beforeAll(() => {
		if (existsSync(PNPM) && existsSync(BUN)) return;
		execFileSync("npm", ["install", "--prefix", TOOLS, "--loglevel=error", "pnpm@12.31.0", "bun@1.5.0"]);
	});

	/** Installs from a git URL. `env` reaches the registry, and `preset` is the generated file. */
	async function install({ npmCommand, env: more = () => ({}) }) {
		const workspace = await testWorkspace({ settings: { npmCommand } });
		const env = { ...process.env, ...workspace.env, HOME: homedir() };
		const options = { ...BARE, env: { ...env, PI_OFFLINE: undefined, ...more(workspace) } };
		const installed = await runPi(workspace, ["install", await ROUTES["a git URL"](workspace)], options);
		expect(installed.code, installed.stderr).toBe(0);
		const clones = join(workspace.agentDir, "git");
		const preset = join(
			clones,
			readdirSync(clones).find((name) => name.includes("127")),
			PRESET,
		);
		return { workspace, env, preset, stderr: installed.stderr };
	}

	test("with pnpm, the first notice offers to, and that request has the opening", async () => {
		const { workspace, env, preset } = await install({ npmCommand: [PNPM] });
		expect(existsSync(preset)).toBe(false);
		const rpc = startRpc(workspace, [], { extensions: [], env, answer: () => ({ confirmed: true }) });
		onTestFinished(() => rpc.stop());
		await rpc.prompt("Fix the crash");
		expect(rpc.events.filter(({ method }) => method === "confirm")).toMatchObject([
			{ title: expect.stringMatching(/^Generate/) },
		]);
		expect(workspace.requests.map(isMinimal)).toEqual([true]);
	}, 180_000);

	test("with ignore-scripts, a refusal is asked once, and the doctor offers again", async () => {
		const { workspace, env, preset } = await install({ env: () => ({ npm_config_ignore_scripts: "true" }) });
		const answers = [false, true];
		const rpc = startRpc(workspace, [], { extensions: [], env, answer: () => ({ confirmed: answers.shift() }) });
		onTestFinished(() => rpc.stop());
		for (const text of ["Fix the crash", "More"]) await rpc.prompt(text);
		expect([existsSync(preset), rpc.notices()]).toEqual([false, [expect.stringContaining("/dsh-optimizer generate")]]);
		await rpc.prompt("/tiller doctor");
		expect([existsSync(preset), rpc.notices().at(-1)]).toEqual([true, expect.stringContaining("All is well")]);
	}, 180_000);

	test("with Bun and neither Node nor npm, it is generated all the same", async () => {
		function gitAlone({ root }) {
			mkdirSync(join(root, "bin"));
			for (const program of ["git", "sh"]) {
				const found = process.env.PATH.split(delimiter).map((folder) => join(folder, program));
				symlinkSync(found.find(existsSync), join(root, "bin", program));
			}
			return { PATH: join(root, "bin") };
		}
		const { preset, stderr } = await install({ npmCommand: [BUN], env: gitAlone });
		expect(existsSync(preset), stderr).toBe(true);
	}, 180_000);

	test("a failed generation fails no install, and the command that retries says why", async () => {
		const { workspace, env, preset, stderr } = await install({
			env: ({ root }) => ({ TMPDIR: join(root, "agent", "settings.json"), NODE_DISABLE_COMPILE_CACHE: "1" }),
		});
		expect([existsSync(preset), stderr]).toEqual([false, expect.stringContaining("could not generate")]);
		const generate = (more) =>
			runPi(workspace, ["-p", "/dsh-optimizer generate", "Fix it"], { extensions: [], env: { ...env, ...more } });
		expect(await generate({ PATH: "" })).toMatchObject({
			code: 1,
			stderr: expect.stringContaining("needs npm, pnpm or Bun"),
		});
		expect(await generate()).toMatchObject({ code: 0 });
		expect(workspace.requests.map(isMinimal)).toEqual([false, true]);
	}, 180_000);
});
