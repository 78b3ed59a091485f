// Shows a model with its price, and lets the user pick any model that has credentials.
import { type Api, clampThinkingLevel, getSupportedThinkingLevels, type Model } from "@earendil-works/pi-ai";
import type { ExtensionContext, ModelRegistry } from "@earendil-works/pi-coding-agent";
import { formatModelId, parseModel, sameModel, splitLevel } from "../../config/model-ref.ts";
import { usableModels } from "../../models/resolve.ts";
import { oneLine } from "../../ui/say.ts";
import { search } from "./search.ts";

export const PRICE_LEGEND = "Prices are dollars per million tokens, in/out.";

const DOLLARS = new Intl.NumberFormat("en-US", {
	style: "currency",
	currency: "USD",
	maximumFractionDigits: 3,
	trailingZeroDisplay: "stripIfInteger",
});

/** A model reference with its price. Other text, such as a role, comes back as it is. */
export function priced(written: string, registry: ModelRegistry): string {
	const id = parseModel(written);
	if (!id) return oneLine(written);
	const model = registry.find(id.provider, id.id);
	return `${oneLine(written)} (${model ? priceOf(model) : "unknown model"})`;
}

function priceOf({ cost }: Model<Api>): string {
	return cost.input > 0 || cost.output > 0 ? [cost.input, cost.output].map(DOLLARS.format).join("/") : "no price";
}

/**
 * Resolves to `provider/model:thinking`, or to undefined on Escape. The models in use are listed
 * first, and so is the level of the model that is being replaced.
 */
export async function pickModel(
	ctx: ExtensionContext,
	title: string,
	used: Model<Api>[],
	replaced = "",
): Promise<string | undefined> {
	const models = [...used, ...usableModels(ctx.modelRegistry).filter((it) => !used.some((own) => sameModel(own, it)))];
	const labels = models.map((model) => `${oneLine(formatModelId(model))} (${priceOf(model)})`);
	const label = await search(ctx, title, PRICE_LEGEND, labels);
	const model = models[labels.indexOf(label ?? "")];
	if (!model) return undefined;
	const id = formatModelId(model);
	const usual = clampThinkingLevel(model, splitLevel(replaced).level ?? "medium");
	const levels = [...new Set([usual, ...getSupportedThinkingLevels(model)])];
	const level = levels.length === 1 ? levels[0] : await ctx.ui.select(`Thinking level of ${oneLine(id)}`, levels);
	return level && `${id}:${level}`;
}
