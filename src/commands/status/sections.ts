// What the panel and `/tiller status` say, section by section.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { formatModelId, formatModelRef } from "../../config/model-ref.ts";
import { ROLES } from "../../config/routing.ts";
import { readAgents } from "../../delegate/agents/agents.ts";
import { modelsOf } from "../../delegate/agents/models.ts";
import { matchingModel } from "../../opening/install.ts";
import type { PoolReport } from "../../quota/guard.ts";
import { isAuto, pinnedRole, routeStateOf } from "../../routing/route-state.ts";
import { columns } from "../../ui/columns.ts";
import { notesIn } from "../../ui/notes.ts";
import { printable } from "../../ui/say.ts";
import { openingNow } from "../opening-state.ts";
import type { Tiller } from "../tiller-state.ts";
import { spending } from "./spending.ts";

const LISTED_AGENTS = 6;
const BAR_CELLS = 10;
const REPAIRS = {
	"leaked-call": "leaked calls",
	arguments: "arguments",
	loop: "loops",
	stall: "stalls",
	repeat: "repeats",
};

export async function statusText(tiller: Tiller, ctx: ExtensionCommandContext): Promise<string> {
	const pools = await (await tiller.models.quota(ctx.modelRegistry))?.report("recent");
	const sections = {
		Model: model(ctx),
		Opening: opening(tiller, ctx),
		Roles: roles(tiller, ctx),
		Quota: pools?.flatMap(pool) ?? ["no guard"],
		Agents: agents(ctx),
		Repairs: repairs(ctx),
		Session: spending(ctx.sessionManager.getEntries()),
	};
	const rows = Object.entries(sections).flatMap(([title, lines]) =>
		lines.flatMap((text) => printable(text).split("\n")).map((line, index) => [index === 0 ? title : "", line]),
	);
	return columns(rows);
}

function model(ctx: ExtensionCommandContext): string[] {
	if (!ctx.model) return ["none is selected"];
	if (!isAuto(ctx)) return [`${formatModelId(ctx.model)}:${ctx.thinkingLevel ?? "off"}, picked by hand`];
	const state = routeStateOf(ctx.sessionManager.getBranch());
	if (!state) return ["tiller/auto, which has had no task yet"];
	return [`${formatModelRef(state.model)}, by tiller/auto`, `${state.role}: ${state.why}`, ...state.passedOver];
}

function opening(tiller: Tiller, ctx: ExtensionCommandContext): string[] {
	const { opening, models } = tiller.optimizer.config;
	const model = matchingModel(tiller.opening, ctx);
	if (!model) return [`${opening}, for models that match ${models.join(", ") || "*"}; not in use`];
	const { surface, obstacle, band = "pending", control } = openingNow(tiller, ctx, model);
	const phase = obstacle ? `skipped: ${obstacle}` : surface === "full" ? "lifted" : "in force";
	return [
		`${opening === "off" ? opening : `${opening}, ${phase}`} · band ${band} (${control === "auto" ? "auto" : "chosen"})`,
	];
}

function roles({ routing: { config } }: Tiller, ctx: ExtensionCommandContext): string[] {
	const { roles } = config;
	const pin = pinnedRole(ctx.sessionManager.getBranch());
	if (!roles) return ["none; run /tiller setup"];
	return ROLES.map(
		(role) => `${role.padEnd(8)}${roles[role].map(formatModelRef).join(" → ")}${role === pin ? " (pinned)" : ""}`,
	);
}

function pool({ label, windows, balances, allow, reason, pool }: PoolReport): string[] {
	const bars = windows.map(({ name, usedPercent }) => {
		if (usedPercent === undefined) return `  ${name}: unlimited`;
		const filled = Math.max(0, Math.min(BAR_CELLS, Math.round((usedPercent / 100) * BAR_CELLS)));
		return `  ${"█".repeat(filled).padEnd(BAR_CELLS, "░")} ${`${Math.round(usedPercent)}%`.padStart(4)} ${name}`;
	});
	const verdict = allow ? reason : `${reason}; using ${formatModelRef(pool.fallbackModel)}`;
	return [`${label}: ${verdict}`, ...bars, ...balances.map(({ currency, amount }) => `  ${amount} ${currency} left`)];
}

function agents(ctx: ExtensionCommandContext): string[] {
	const all = readAgents(ctx.cwd).filter(({ shadowedBy }) => !shadowedBy);
	const lines = all.slice(0, LISTED_AGENTS).map((agent) => {
		const { models, problem } = modelsOf(agent, ctx.modelRegistry);
		const runsOn = problem ? "cannot run; see /tiller doctor" : models.map(formatModelRef).join(" → ");
		return `${agent.name.padEnd(8)} ${runsOn}${agent.scope === "project" ? " (project)" : ""}`;
	});
	if (all.length > lines.length) lines.push(`and ${all.length - lines.length} more`);
	return lines.length > 0 ? lines : ["none"];
}

function repairs(ctx: ExtensionCommandContext): string[] {
	const notes = Object.groupBy(notesIn(ctx.sessionManager.getEntries()), ({ kind }) => kind);
	const counts = Object.entries(REPAIRS).flatMap(([kind, label]) =>
		notes[kind] ? [`${label}: ${notes[kind].length}`] : [],
	);
	return [counts.join(" · ") || "none"];
}
