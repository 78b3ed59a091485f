// A menu of words with their descriptions, on Pi's selector.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { printable } from "../ui/say.ts";

/** Lets the user choose one of `[key, description]` pairs. Resolves to its key, or undefined on Escape. */
export async function menu(
	ctx: ExtensionContext,
	title: string,
	entries: [string, string][],
): Promise<string | undefined> {
	const width = Math.max(...entries.map(([key]) => key.length));
	const labels = entries.map(([key, description]) => printable(`${key.padEnd(width)}  ${description}`).trimEnd());
	const chosen = await ctx.ui.select(printable(title), labels);
	return entries[labels.indexOf(chosen ?? "")]?.[0];
}
