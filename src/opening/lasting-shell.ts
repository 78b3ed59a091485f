import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type BashSpawnContext, createBashToolDefinition, SettingsManager } from "@earendil-works/pi-coding-agent";
import pLimit from "p-limit";
import { registerKeepingLimits } from "../host/tools.ts";
import type { OpeningSession } from "./session.ts";

/**
 * Replaces Pi's bash with itself, plus a directory and environment that last while the surface is always-minimal.
 * The command is wrapped as it is spawned, after every gate has judged the model's own words.
 */
export function useLastingShell(session: OpeningSession, cwd: string): void {
	const settings = SettingsManager.inMemory(session.pi.getSettings());
	const options = { commandPrefix: settings.getShellCommandPrefix(), shellPath: settings.getShellPath() };
	const folder = mkdtempSync(join(tmpdir(), "pi-tiller-shell-"));
	const plain = createBashToolDefinition(cwd, options);
	const lasting = createBashToolDefinition(cwd, {
		...options,
		spawnHook: (spawn) => withState(spawn, join(folder, "state")),
	});
	const inTurn = pLimit(1);
	const execute: typeof plain.execute = (...call) =>
		session.sent === "always-minimal" ? inTurn(() => lasting.execute(...call)) : plain.execute(...call);

	session.pi.on("session_shutdown", () => rmSync(folder, { recursive: true, force: true }));
	registerKeepingLimits(session.pi, { ...plain, execute }, false);
	session.ownTools.push("bash");
}

function withState({ command, cwd, env }: BashSpawnContext, stateFile: string): BashSpawnContext {
	const state = quote(stateFile);
	const dump = `{ export -p; typeset -f; echo 'cd -- "$PWD"'; } >|${state} 2>/dev/null`;
	// The shell sets PWD as it starts and `export -p` restores the saved one, which `cd` then follows.
	const save = `trap ${quote(`{ set +eux; } 2>/dev/null; export PWD; ${dump}`)} EXIT`;
	if (!existsSync(stateFile)) return { command: `${save}; ${command}`, cwd, env };
	// An empty environment, so that what the model has unset stays unset.
	return { command: `. ${state} 2>/dev/null; ${save}; ${command}`, cwd, env: {} };
}

function quote(text: string): string {
	return `'${text.replaceAll("'", "'\\''")}'`;
}
