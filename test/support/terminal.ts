import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { PI_CLI } from "./cli.ts";
import { DEEPSEEK, PACKAGE } from "./workspace.ts";

export const hasTmux = !spawnSync("tmux", ["-V"]).error;

const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });

/** The real terminal UI in tmux, started on "Fix it.". Resolves once that request has been sent. */
export async function startTerminal(workspace, { extensions = [], model = DEEPSEEK, columns = 120 } = {}) {
	const socket = join(workspace.root, "tmux");
	const tmux = (...args) =>
		execFileSync("tmux", ["-u", "-S", socket, ...args], { env: workspace.env, encoding: "utf8" });
	const flags = [PACKAGE, ...extensions].flatMap((path) => ["-e", path]);
	const command = [process.execPath, PI_CLI, ...flags, "--model", model, "Fix it."];
	tmux("new-session", "-d", "-x", String(columns), "-y", "60", "-c", workspace.cwd, ...command);
	onTestFinished(() => tmux("kill-server"));
	await until(() => expect(workspace.requests).not.toEqual([]));
	const screen = () => tmux("capture-pane", "-p");
	return {
		press: (...keys) => tmux("send-keys", ...keys),
		screen,
		shows: (text) => until(() => expect(screen()).toContain(text)),
	};
}
