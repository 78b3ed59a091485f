// The panel's figures: what the session cost, by model, and what its changes of model cost.
import type { Usage } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { spendingByModel } from "../../models/spending.ts";
import { formatCost, promptTokens, totalUsage } from "../../models/usage.ts";
import { columns } from "../../ui/columns.ts";
import { switchesOn } from "./switches.ts";

const LISTED_SWITCHES = 5;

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

export function switches(ctx: ExtensionContext): string[] {
	const all = switchesOn(ctx.sessionManager.getBranch(), ctx.modelRegistry);
	if (all.length === 0) return ["none"];
	const dollars = (amount: number) => `$${amount.toFixed(4)}`;
	const tokens = all.reduce((sum, { lostTokens }) => sum + lostTokens, 0).toLocaleString("en-US");
	const cost = all.reduce((sum, { lostCost }) => sum + lostCost, 0);
	const rows = all.slice(-LISTED_SWITCHES).map(({ from, to, route, lostCost }) => {
		const why = route ? `${route.role}: ${route.passedOver[0] ?? route.why}` : "picked by hand";
		return [dollars(lostCost), `${from} → ${to} (${why})`];
	});
	const cut = all.length > rows.length ? `; the last ${rows.length}:` : "";
	return [`${all.length}, which lost ${tokens} cached tokens and cost ${dollars(cost)}${cut}`, columns(rows)];
}
