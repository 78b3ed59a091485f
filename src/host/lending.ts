import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { type Branch, wasTakenAway } from "../branch/entries.ts";

const SEARCH_TOOLS = ["grep", "find", "ls"];

/** Pi's tools that change nothing. */
export const READING_TOOLS = ["read", ...SEARCH_TOOLS];

/** Pi's readers that are off only by default. With `bash` active they grant nothing new. */
export function lendableTools(pi: ExtensionAPI, branch: Branch): string[] {
	const active = pi.getActiveTools();
	if (!active.includes("bash")) return [];
	const registered = new Set(pi.getAllTools().map(({ name }) => name));
	return SEARCH_TOOLS.filter((name) => registered.has(name) && !active.includes(name) && !wasTakenAway(branch, name));
}

/** Activates tools until the returned function is called. Call it before the next turn, or Pi declares them. */
export function lendTools(pi: ExtensionAPI, names: string[]): () => void {
	pi.setActiveTools([...pi.getActiveTools(), ...names]);
	return () => pi.setActiveTools(pi.getActiveTools().filter((name) => !names.includes(name)));
}
