// `/tiller setup`. It reads what is saved, adds a proposal for what is missing (proposal.ts), lets
// the user edit that draft (editor.ts), shows the change, and only then writes. No agent file is
// edited. With `--yes` it takes the proposal, which only ever adds.
import type { Api, Model } from "@earendil-works/pi-ai";
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { readAgents } from "../../delegate/agents/agents.ts";
import { findAgentFiles, userAgentFolder } from "../../delegate/agents/folders.ts";
import { AUTO, isAuto } from "../../routing/route-state.ts";
import { columns, fitted, show } from "../../ui/columns.ts";
import { addNote } from "../../ui/notes.ts";
import { oneLine } from "../../ui/say.ts";
import { notOneOf } from "../arguments.ts";
import type { Tiller } from "../tiller-state.ts";
import { addAgents, claudeFolder, missingStarters, unlinkedClaudeFiles } from "./additions.ts";
import { type Draft, describeBudget, edit } from "./editor.ts";
import { PRICE_LEGEND, priced } from "./pick-model.ts";
import { proposeAliases, proposeRoles } from "./proposal.ts";
import { changedKeys, changesBetween, readSettings, type Settings } from "./settings.ts";
import { usedModels } from "./used-models.ts";

const KEEP_AUTO = "To start every session on it, press Ctrl+S on it in /model.";

export async function run(tiller: Tiller, args: string, ctx: ExtensionCommandContext): Promise<void> {
	if (args && args !== "--yes") throw notOneOf("/tiller setup", ["--yes"], args);
	const asks = !args && ctx.hasUI;
	const { path } = tiller.routing;
	const saved = readSettings(path);
	const used = await usedModels(ctx);
	const draft = await propose(ctx, saved, used, asks);
	const describe = () => describeChange(ctx, path, saved, draft);

	while (asks) {
		if (!(await edit({ ctx, draft, used }))) return show(ctx, "Nothing was saved.");
		if (!describe() || (await ctx.ui.confirm("Save this?", fitted(describe())))) break;
	}
	const change = describe();
	if (!change) return show(ctx, asks ? "Nothing was changed." : "Nothing to add: the roles, aliases and agents exist.");
	if (!args && !asks) return show(ctx, `${change}\nNothing was written. To take this, run: /tiller setup --yes`);

	const changes = changesBetween(saved, draft);
	if (Object.keys(changes).length > 0) await tiller.routing.save(changes);
	const starters = draft.addsStarters ? draft.starters : [];
	addAgents(starters, draft.linksClaude);

	// The model's list of agents is made at start-up, and a reload would stop work in progress.
	const isListStale =
		ctx.hasUI && (!saved.roles.has("routine") || "aliases" in changes || starters.length > 0 || draft.linksClaude);
	const isBusy = !ctx.isIdle() || tiller.delegation.live().length > 0;
	const advice = [
		isAuto(ctx) ? "" : await offerAuto(tiller, ctx, asks),
		isListStale && isBusy ? "Run /reload later, so that the model sees the new agents." : "",
	]
		.join(" ")
		.trim();
	// A reload clears the terminal's notices, but it draws the session's notes again.
	if (ctx.mode === "tui") {
		const note = (text: string) => addNote(tiller.pi, ctx, { kind: "setup", text });
		for (const [role, models] of asks ? [] : draft.roles) {
			note(`${role}: ${models.map((ref) => priced(ref, ctx.modelRegistry)).join(", then ")}`);
		}
		note(`setup is saved; run it again to review it. ${advice}`);
	} else show(ctx, `${change}\nSaved. ${advice}`);
	if (isListStale && !isBusy) await ctx.reload();
}

/** What is saved, with whatever it lacks. */
async function propose(
	ctx: ExtensionCommandContext,
	saved: Settings,
	used: Model<Api>[],
	asks: boolean,
): Promise<Draft> {
	const settings = structuredClone(saved);
	const isFirstTime = saved.roles.size === 0;
	for (const [role, models] of saved.roles.has("routine") ? [] : proposeRoles(used)) {
		if (isFirstTime || role === "routine") settings.roles.set(role, models);
	}

	const files = findAgentFiles(ctx.cwd);
	const claudeFiles = unlinkedClaudeFiles(files);
	const count = readAgents(ctx.cwd, claudeFiles).length;
	const question = `${claudeFolder()} has ${count} of them. They are linked, not copied or changed.`;
	const linksClaude = count > 0 && (!asks || (await ctx.ui.confirm("Use your Claude Code agents too?", question)));
	const agents = readAgents(ctx.cwd, linksClaude ? [...files, ...claudeFiles] : files);
	for (const [name, target] of proposeAliases(agents, settings, used, ctx.modelRegistry)) {
		settings.aliases.set(name, target);
	}
	return { ...settings, linksClaude, starters: missingStarters(agents), addsStarters: isFirstTime || !asks };
}

/** Empty when nothing would change. */
function describeChange(ctx: ExtensionCommandContext, path: string, saved: Settings, draft: Draft): string {
	const change = (label: string, valueIn: (settings: Settings) => string | string[] | undefined) =>
		Object.entries({ "-": saved, "+": draft }).flatMap(([sign, settings]) =>
			[valueIn(settings) ?? []].flat().map((item, at) => {
				const text = priced(item, ctx.modelRegistry);
				return at === 0 ? [`${sign} ${oneLine(label, 60)}`, text] : [sign, `then ${text}`];
			}),
		);
	const rows = [
		...changedKeys("roles", saved, draft).flatMap((role) => change(role, ({ roles }) => roles.get(role))),
		...changedKeys("aliases", saved, draft).flatMap((key) => change(`alias ${key}`, (it) => it.aliases.get(key))),
		...(saved.budget === draft.budget ? [] : change("budget", describeBudget)),
	];
	const additions = [
		...(draft.addsStarters ? draft.starters.map((name) => `+ ${name}.md`) : []),
		...(draft.linksClaude ? [`+ a link to ${claudeFolder()}`] : []),
	];
	return [
		...(rows.length > 0 ? [path, columns(rows), PRICE_LEGEND] : []),
		...(additions.length > 0 ? [userAgentFolder(), ...additions] : []),
	].join("\n");
}

/** Resolves to what the user should know about `tiller/auto` afterwards. */
async function offerAuto({ pi, router }: Tiller, ctx: ExtensionCommandContext, asks: boolean): Promise<string> {
	// Loading the router registers tiller/auto, now that there are roles.
	await router();
	const auto = ctx.modelRegistry.find(AUTO.provider, AUTO.id);
	const wanted = auto && asks && (await ctx.ui.confirm("Select tiller/auto now?", "It sends each task to its role."));
	if (wanted && (await pi.setModel(auto))) return `tiller/auto is selected. ${KEEP_AUTO}`;
	return `Select tiller/auto in /model to route each task. ${KEEP_AUTO}`;
}
