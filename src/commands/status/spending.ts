import type { Usage } from "@earendil-works/pi-ai";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { authorOf } from "../../branch/entries.ts";
import { formatModelId } from "../../config/model-ref.ts";
import { usageInResults } from "../../delegate/stored.ts";
import { addUsage, formatCost, promptTokens, totalUsage } from "../../models/usage.ts";

/** The session's cache-hit rate and cost, in all and by model, children included. */
export function spending(entries: SessionEntry[]): string[] {
	const byModel: Record<string, Usage> = {};
	for (const entry of entries) {
		if (entry.type === "message" && entry.message.role === "assistant") {
			addUsage(byModel, formatModelId(authorOf(entry.message)), entry.message.usage);
		} else if (entry.type === "usage") {
			addUsage(byModel, `${entry.provider}/${entry.model}`, entry.usage);
		} else if ((entry.type === "compaction" || entry.type === "branch_summary") && entry.usage) {
			addUsage(byModel, "summaries", entry.usage);
		}
	}
	for (const [model, usage] of usageInResults(entries)) {
		addUsage(byModel, model, usage);
	}
	const used = Object.entries(byModel).filter(([, usage]) => usage.totalTokens > 0);
	if (used.length === 0) return ["no tokens used yet"];
	const total = totalUsage(used.map(([, usage]) => usage));
	return [`${figures(total)} · in all`, ...used.map(([model, usage]) => `${figures(usage)} · ${model}`)];
}

function figures(usage: Usage): string {
	const prompt = promptTokens(usage);
	return `${formatCost(usage)} · ${String(Math.round((100 * usage.cacheRead) / (prompt || 1))).padStart(2)}% cache hits`;
}
