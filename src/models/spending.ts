// Adds up what a session has spent, on all its branches, as Pi's footer does. Children and the
// decision model are in it, since each of their replies is stored as a usage entry when it ends.
import type { Usage } from "@earendil-works/pi-ai";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { authorOf } from "../branch/entries.ts";
import { formatModelId, type ModelId } from "../config/model-ref.ts";
import { addUsage, isCharged, isUsed } from "./usage.ts";

interface Charge {
	/** Summaries and tools do not say which model they used. */
	to: ModelId | string;
	usage: Usage;
}

/** What an entry cost. An answer is listed even if its provider reported no usage. */
export function chargesIn(entry: SessionEntry): Charge[] {
	const charge = (to: Charge["to"], usage?: Usage) => (usage && isUsed(usage) ? [{ to, usage }] : []);
	if (entry.type === "usage") return [{ to: { provider: entry.provider, id: entry.model }, usage: entry.usage }];
	if (entry.type === "compaction" || entry.type === "branch_summary") return charge("summaries", entry.usage);
	if (entry.type !== "message") return [];
	const { message } = entry;
	if (message.role === "assistant") return isCharged(message) ? [{ to: authorOf(message), usage: message.usage }] : [];
	if (message.role !== "toolResult") return [];
	const byModel = message.toolName === "subagent" ? oldChildrensCharges(message.details) : [];
	return byModel.length > 0 ? byModel : charge(`the ${message.toolName} tool`, message.usage);
}

/** Release 0.1.0 kept children's usage in their tool result. Its reports have no `run`. */
function oldChildrensCharges(details: unknown): Charge[] {
	const { children } = (details ?? {}) as { children?: { run?: string; usage?: Record<string, Usage> }[] };
	const old = Array.isArray(children) ? children.filter((child) => child && !child.run) : [];
	const charges = old.flatMap((child) => Object.entries(child.usage ?? {}).map(([to, usage]) => ({ to, usage })));
	return charges.filter(({ usage }) => usage?.cost && isUsed(usage));
}

/** By `provider/model`. */
export function spendingByModel(entries: readonly SessionEntry[]): Record<string, Usage> {
	const byModel: Record<string, Usage> = {};
	for (const { to, usage } of entries.flatMap(chargesIn)) {
		if (isUsed(usage)) addUsage(byModel, typeof to === "string" ? to : formatModelId(to), usage);
	}
	return byModel;
}
