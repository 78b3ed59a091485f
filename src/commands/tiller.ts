// `/tiller`: runs and completes the subcommands in subcommands.ts. Alone, it opens the panel.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { lazy } from "../lazy.ts";
import { type Choice, completeWord, notOneOf, splitFirst } from "./arguments.ts";
import { SUBCOMMANDS } from "./subcommands.ts";
import type { Tiller } from "./tiller-state.ts";

const loadPanel = lazy(() => import("./status/panel.ts"));
const byName = new Map(Object.entries(SUBCOMMANDS));
const CHOICES = [...byName].map(([name, { summary }]): Choice => [name, summary]);

export async function run(tiller: Tiller, args: string, ctx: ExtensionCommandContext): Promise<void> {
	const [name, rest] = splitFirst(args);
	if (name === "" && ctx.mode === "tui") return (await loadPanel()).showPanel(tiller, ctx);
	const subcommand = byName.get(/^(?:--help|-h|\?)$/.test(name) ? "help" : name || "status");
	if (!subcommand) throw notOneOf("/tiller", [...byName.keys()], name);
	if (rest && !subcommand.takes) throw new Error(`/tiller ${name} takes no arguments.`);
	return (await subcommand.load()).run(tiller, rest, ctx);
}

export function complete(typed: string, tiller: Tiller): AutocompleteItem[] | null {
	return completeWord(typed, (before) => (before ? (byName.get(before)?.choices?.(tiller) ?? []) : CHOICES));
}
