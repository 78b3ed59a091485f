import { spawnSync } from "node:child_process";
import { expect, onTestFinished, vi } from "vitest";
import { startTmux } from "./tmux.ts";

export const hasTmux = !spawnSync("tmux", ["-V"]).error;

export const until = (check) => vi.waitFor(check, { timeout: 45_000, interval: 50 });

/**
 * The real terminal UI in tmux. Resolves once `prompt` has been sent to the model, or with
 * `prompt: null` once the editor is ready. The other options are those of `startTmux`.
 */
export async function startTerminal(workspace, options = {}) {
	const { prompt = "Fix it.", args = [] } = options;
	const { screen, press, close } = startTmux(workspace, { ...options, args: [...args, ...(prompt ? [prompt] : [])] });
	onTestFinished(close);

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
