// Makes bash keep its directory, variables and functions between calls under always-minimal, as
// the harness's description of it promises. The command is wrapped as it is spawned, after every
// gate has judged the model's own words.
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { BashSpawnContext } from "@earendil-works/pi-coding-agent";
import pLimit from "p-limit";
import { isPiTool, wrapBash } from "../host/builtin-tools.ts";
import { quote } from "../shell/quote.ts";
import type { OpeningSession } from "./session.ts";

/** Returns false, and changes nothing, if bash is not Pi's own. */
export function useLastingShell(session: OpeningSession, cwd: string): boolean {
	if (!isPiTool(session.pi, "bash")) return false;
	if (session.shellCanLast) return true;
	const folder = mkdtempSync(join(tmpdir(), "pi-tiller-shell-"));
	session.pi.on("session_shutdown", () => rmSync(folder, { recursive: true, force: true }));
	const inTurn = pLimit(1);
	const keepState = (spawn: BashSpawnContext) => withState(spawn, join(folder, "state"));
	wrapBash(session.pi, cwd, (run) => (session.sent === "always-minimal" ? inTurn(run, keepState) : run()));
	return true;
}

function withState({ command, cwd, env }: BashSpawnContext, stateFile: string): BashSpawnContext {
	const state = quote(stateFile);
	const dump = `{ export -p; typeset -f; echo 'cd -- "$PWD"'; } >|${state} 2>/dev/null`;
	// A new shell sets its own PWD. The saved exports overwrite it, and `cd` then goes there.
	const save = `trap ${quote(`{ set +eux; } 2>/dev/null; export PWD; ${dump}`)} EXIT`;
	if (!existsSync(stateFile)) return { command: `${save}; ${command}`, cwd, env };
	// An empty environment, so that what the model has unset stays unset.
	return { command: `. ${state} 2>/dev/null; ${save}; ${command}`, cwd, env: {} };
}
