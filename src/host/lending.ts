// Lends Pi's grep, find and ls, which are off by default, without changing the session's requests.
import type { ExtensionAPI, ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import { wasTakenAway } from "../branch/entries.ts";
import type { History } from "../branch/history.ts";
import { isPiTool, makeCallable } from "./builtin-tools.ts";

const SEARCH_TOOLS = ["grep", "find", "ls"] as const;

/** Pi's tools that change nothing. */
export const READING_TOOLS: string[] = ["read", ...SEARCH_TOOLS];

/** Pi's readers that are off only by default. With `bash` active they grant nothing new. */
export function lendableTools(pi: ExtensionAPI, history: History) {
	const active = pi.getActiveTools();
	if (!active.includes("bash")) return [];
	const registered = new Set(pi.getAllTools().map(({ name }) => name));
	return SEARCH_TOOLS.filter((name) => registered.has(name) && !active.includes(name) && !wasTakenAway(history, name));
}

/**
 * Lets the model call the lendable tools in this turn. Call it in `turn_start`, and the returned
 * function before the turn ends. Pi records its declarations before that event and reads the
 * tools that it can run after it, so the loan is never stored.
 */
export function lendForTurn(pi: ExtensionAPI, history: History): (() => void) | undefined {
	const names: string[] = lendableTools(pi, history);
	if (names.length === 0) return undefined;
	pi.setActiveTools([...pi.getActiveTools(), ...names]);
	return () => pi.setActiveTools(pi.getActiveTools().filter((name) => !names.includes(name)));
}

/**
 * The tools that `ctx.executeTool` can run for a child: the session's own, and the lendable ones
 * that it asks for, which this makes callable. Pi never declares those, so nothing is taken back.
 */
export function toolsForChild(
	pi: ExtensionAPI,
	ctx: ExtensionToolContext,
	asksFor: (name: string) => boolean,
): string[] {
	const lent = lendableTools(pi, ctx.sessionManager).filter((name) => asksFor(name) && isPiTool(pi, name));
	for (const name of lent) makeCallable(pi, ctx.cwd, name);
	const inactive: string[] = SEARCH_TOOLS.filter((name) => !pi.getActiveTools().includes(name));
	return [...ctx.tools.map(({ name }) => name).filter((name) => !inactive.includes(name)), ...lent];
}
