import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { PI_CLI } from "./cli.ts";
import { DEEPSEEK, PACKAGE } from "./workspace.ts";

let terminalsStarted = 0;

/** Starts the real terminal UI in tmux. `args` are more arguments for Pi. */
export function startTmux(workspace, { extensions = [], model = DEEPSEEK, columns = 120, rows = 60, args = [] }) {
	const socket = join(workspace.root, `tmux-${++terminalsStarted}`);
	const tmux = (...args) =>
		execFileSync("tmux", ["-u", "-S", socket, ...args], { env: workspace.env, encoding: "utf8" });
	const flags = [PACKAGE, ...extensions].flatMap((path) => ["-e", path]);
	const command = [process.execPath, PI_CLI, ...flags, "--model", model, ...args];
	tmux("new-session", "-d", "-x", String(columns), "-y", String(rows), "-c", workspace.cwd, ...command);
	return {
		screen: () => tmux("capture-pane", "-p"),
		press: (...keys) => tmux("send-keys", ...keys),
		close: () => void spawnSync("tmux", ["-S", socket, "kill-server"]),
	};
}
