import { type Api, clampThinkingLevel, type Model, type ModelThinkingLevel } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { formatModelRef, sameModel } from "../../config/model-ref.ts";
import type { Role } from "../../config/routing.ts";
import { usableModels } from "../../models/resolve.ts";
import type { StarterName } from "./starter-agents.ts";

/** A provider with more models than this lists past generations too, which a price cannot tell from the current one. */
const SMALL_CATALOGUE = 12;

/** Each role's and starter agent's models, in fallback order. */
export type Proposal = Record<Role | StarterName, string[]>;

/** Pi's catalogue has no measure of ability, so price stands in for it, and the user's own model does routine work. */
export function propose(ctx: ExtensionContext): Proposal {
	const models = shortlist(ctx).sort(
		(a, b) => Number(b.reasoning) - Number(a.reasoning) || b.cost.output - a.cost.output,
	);
	const [strongest] = models;
	if (!strongest) throw new Error("No model has credentials. Run /login first.");
	const routine = models.find((model) => ctx.model && sameModel(model, ctx.model)) ?? models[1] ?? strongest;
	const others = models.filter((model) => model !== routine && model.reasoning === routine.reasoning);
	const spare = others.findLast(({ provider }) => provider !== routine.provider) ?? others.at(-1);
	const cheapest = models.findLast(({ reasoning }) => reasoning) ?? routine;
	const eyes = [routine, ...models].find(({ input }) => input.includes("image")) ?? routine;

	const at = (level: ModelThinkingLevel, ...list: (Model<Api> | undefined)[]) =>
		[...new Set(list)].flatMap((model) =>
			model ? [formatModelRef({ ...model, thinking: clampThinkingLevel(model, level) })] : [],
		);
	return {
		plan: at("max", strongest, routine),
		routine: at("medium", routine, spare),
		complex: at("high", strongest, routine),
		docs: at("medium", routine, spare),
		vision: at("high", eyes),
		scout: at("medium", cheapest),
		worker: at("high", routine, spare),
		reviewer: at("high", strongest),
	};
}

/** The models that the user cycles through, if they chose some; else each provider's few, or its default. */
function shortlist(ctx: ExtensionContext): Model<Api>[] {
	const usable = usableModels(ctx.modelRegistry);
	const scoped = usable.filter((model) => ctx.scopedModels.some((scope) => sameModel(scope.model, model)));
	if (scoped.length > 0) return scoped;
	return [...Map.groupBy(usable, ({ provider }) => provider)].flatMap(([provider, models]) => {
		const favourite = ctx.modelRegistry.getProvider(provider)?.getDefaultModelId?.();
		const known = models.filter((model) => model.id === favourite || (ctx.model && sameModel(model, ctx.model)));
		return models.length > SMALL_CATALOGUE && known.length > 0 ? known : models;
	});
}
