// What the session cost, by model, as the panel shows it.
import type { Usage } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { spendingByModel } from "../../models/spending.ts";
import { formatCost, promptTokens, totalUsage } from "../../models/usage.ts";
import { columns } from "../../ui/columns.ts";

export function spending(ctx: ExtensionContext): string[] {
	const byModel = Object.entries(spendingByModel(ctx.sessionManager.getEntries()));
	if (byModel.length === 0) return ["no tokens used yet"];
	const row = (name: string, usage: Usage) => {
		const hits = Math.round((100 * usage.cacheRead) / (promptTokens(usage) || 1));
		return [formatCost(usage), `${String(hits).padStart(2)}% cache hits`, name];
	};
	const total = byModel.length > 1 ? [row("in all", totalUsage(byModel.map(([, usage]) => usage)))] : [];
	return [columns([...total, ...byModel.map(([model, usage]) => row(model, usage))])];
}
