// Adds up what a session has spent, on all its branches, as Pi's footer does. Children and the
// decision model are in it, since each of their replies is stored as a usage entry when it ends.
import type { Usage } from "@earendil-works/pi-ai";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { authorOf } from "../branch/entries.ts";
import { formatModelId, type ModelId } from "../config/model-ref.ts";
import { addUsage, isUsed } from "./usage.ts";

export interface Charge {
	/** Summaries and tools do not say which model they used. */
	to: ModelId | string;
	usage: Usage;
}

export function chargeOf(entry: SessionEntry): Charge | undefined {
	const charge = (to: Charge["to"], usage?: Usage) => (usage && isUsed(usage) ? { to, usage } : undefined);
	if (entry.type === "usage") return charge({ provider: entry.provider, id: entry.model }, entry.usage);
	if (entry.type === "compaction" || entry.type === "branch_summary") return charge("summaries", entry.usage);
	if (entry.type !== "message") return undefined;
	const { message } = entry;
	if (message.role === "assistant") return charge(authorOf(message), message.usage);
	return message.role === "toolResult" ? charge(`the ${message.toolName} tool`, message.usage) : undefined;
}

/** By `provider/model`. What used nothing is left out. */
export function spendingByModel(entries: readonly SessionEntry[]): Record<string, Usage> {
	const byModel: Record<string, Usage> = {};
	for (const { to, usage } of entries.flatMap((entry) => chargeOf(entry) ?? [])) {
		addUsage(byModel, typeof to === "string" ? to : formatModelId(to), usage);
	}
	return byModel;
}
