import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { PI_CLI } from "./cli.ts";
import { DEEPSEEK, PACKAGE } from "./workspace.ts";

export const hasTmux = !spawnSync("tmux", ["-V"]).error;

export const until = (check) => vi.waitFor(check, { timeout: 45_000, interval: 50 });

let terminalsStarted = 0;

/**
 * The real terminal UI in tmux. Resolves once `prompt` has been sent to the model, or with
 * `prompt: null` once the editor is ready. `args` are more flags for Pi.
 */
export async function startTerminal(workspace, options = {}) {
	const { extensions = [], model = DEEPSEEK, columns = 120, rows = 60, prompt = "Fix it.", args = [] } = options;
	const socket = join(workspace.root, `tmux-${++terminalsStarted}`);
	const tmux = (...args) =>
		execFileSync("tmux", ["-u", "-S", socket, ...args], { env: workspace.env, encoding: "utf8" });
	const flags = [PACKAGE, ...extensions].flatMap((path) => ["-e", path]);
	const command = [process.execPath, PI_CLI, ...flags, "--model", model, ...args, ...(prompt ? [prompt] : [])];
	tmux("new-session", "-d", "-x", String(columns), "-y", String(rows), "-c", workspace.cwd, ...command);
	onTestFinished(() => void spawnSync("tmux", ["-S", socket, "kill-server"]));

	const screen = () => tmux("capture-pane", "-p");
	const press = (...keys) => tmux("send-keys", ...keys);
	const type = (text) => press("-l", "--", text);
	const shows = (text) => until(() => expect(screen()).toMatch(text));
	if (prompt) await until(() => expect(workspace.requests).not.toEqual([]));
	else await shows("[Extensions]");
	return {
		press,
		type,
		screen,
		shows,
		hides: (text) => until(() => expect(screen()).not.toMatch(text)),
		/** Sends a message or a command. It is pasted, so that no list of completions takes the Enter. */
		submit(text) {
			type(`\u001b[200~${text}\u001b[201~`);
			press("Enter");
		},
	};
}
