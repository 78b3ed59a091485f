// `/router`: shows the session's band, or lets the user choose it.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { formatModelId, type ModelId } from "../config/model-ref.ts";
import { matchesModel } from "../config/optimizer.ts";
import { type BandState, bandOf, CONTROL_ENTRY } from "../opening/band.ts";
import { matchingModel } from "../opening/install.ts";
import { isAuto } from "../routing/route-state.ts";
import { say } from "../ui/say.ts";
import { type Choice, completeWord, notOneOf } from "./arguments.ts";
import { menu } from "./menu.ts";
import { openingNow } from "./opening-state.ts";
import type { Tiller } from "./tiller-state.ts";

const CHOICES = new Map([
	["auto", "let the first task decide"],
	["spec", "look first: debug, review, explain, maintain"],
	["react", "produce: build, create, implement"],
	["status", "show the state and change nothing"],
]);

export const complete = (typed: string) => completeWord(typed, (before) => (before ? [] : [...CHOICES]));

export async function run(tiller: Tiller, args: string, ctx: ExtensionCommandContext): Promise<void> {
	const model = matchingModel(tiller.opening, ctx) ?? awaitedModel(tiller, ctx);
	if (!model) return say(ctx, `Disabled: ${whyDisabled(tiller, ctx)}`);

	const band = () => current(bandOf(ctx.sessionManager));
	const entries = [...CHOICES].map(([word, description]): Choice => [capital(word), description]);
	const answer = args.trim() || (ctx.hasUI ? await menu(ctx, `Router · ${model.id}\n${band()}`, entries) : "status");
	const choice = answer?.toLowerCase();
	if (choice === undefined) return;
	if (choice === "status") return say(ctx, status(tiller, ctx, model));
	if (!CHOICES.has(choice)) throw notOneOf("/router", [...CHOICES.keys()], choice);
	tiller.pi.appendEntry(CONTROL_ENTRY, { control: choice });
	say(ctx, band());
}

/** Until tiller/auto has chosen a model, any matching model among its roles will do. */
function awaitedModel({ opening, routing, optimizer }: Tiller, ctx: ExtensionCommandContext): ModelId | undefined {
	if (!isAuto(ctx) || opening.answering(ctx)) return undefined;
	return Object.values(routing.config.roles ?? {})
		.flat()
		.find((model) => matchesModel(optimizer.config, model));
}

function whyDisabled({ opening, optimizer }: Tiller, ctx: ExtensionCommandContext): string {
	const model = opening.answering(ctx) ?? ctx.model;
	if (!model) return "no model is selected.";
	return `${formatModelId(model)} does not match "models" (${optimizer.config.models.join(", ")}) in ${optimizer.path}.`;
}

function current({ control, band }: BandState): string {
	return `Current: ${capital(control)}${control === "auto" && band ? ` → ${capital(band)}` : ""}`;
}

function status(tiller: Tiller, ctx: ExtensionCommandContext, model: ModelId): string {
	const { control, band = "pending", complexity = "pending", surface } = openingNow(tiller, ctx, model);
	const tools = surface === "full" ? "full" : "core";
	return `enabled=true model=${model.id} control=${control} activeBand=${band} complexity=${complexity} tools=${tools}`;
}

function capital(word: string): string {
	return word.charAt(0).toUpperCase() + word.slice(1);
}
