// Shows a model with its price, and lets the user pick any model that has credentials.
import { type Api, clampThinkingLevel, getSupportedThinkingLevels, type Model } from "@earendil-works/pi-ai";
import {
	DynamicBorder,
	type ExtensionContext,
	getSelectListTheme,
	type ModelRegistry,
} from "@earendil-works/pi-coding-agent";
import { fuzzyFilter, Input, SelectList, Text } from "@earendil-works/pi-tui";
import { formatModelId, parseModel, sameModel, splitLevel } from "../../config/model-ref.ts";
import { usableModels } from "../../models/resolve.ts";
import { oneLine } from "../../ui/say.ts";

export const PRICE_LEGEND = "Prices are dollars per million tokens, in/out.";

const DOLLARS = new Intl.NumberFormat("en-US", {
	style: "currency",
	currency: "USD",
	maximumFractionDigits: 3,
	trailingZeroDisplay: "stripIfInteger",
});

const VISIBLE_MODELS = 10;

/** Outside the terminal there is no search as one types, so a longer list is narrowed first. */
const LONG_LIST = 15;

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
	const label = await (ctx.mode === "tui" ? searchAsTyped : searchThenSelect)(ctx, title, labels);
	const model = models[labels.indexOf(label ?? "")];
	if (!model) return undefined;
	const id = formatModelId(model);
	const usual = clampThinkingLevel(model, splitLevel(replaced).level ?? "medium");
	const levels = [...new Set([usual, ...getSupportedThinkingLevels(model)])];
	const level = levels.length === 1 ? levels[0] : await ctx.ui.select(`Thinking level of ${oneLine(id)}`, levels);
	return level && `${id}:${level}`;
}

/** Labels that hold every word of the query, in their own order. Failing that, fuzzy matches. */
function matching(labels: string[], query: string): string[] {
	const words = query.toLowerCase().split(/\s+/);
	const exact = labels.filter((label) => words.every((word) => label.toLowerCase().includes(word)));
	return exact.length > 0 ? exact : fuzzyFilter(labels, query, (label) => label);
}

async function searchThenSelect(ctx: ExtensionContext, title: string, labels: string[]): Promise<string | undefined> {
	const query = labels.length > LONG_LIST ? await ctx.ui.input(`${title}: part of its name, or nothing for all`) : "";
	if (query === undefined) return undefined;
	const found = matching(labels, query);
	return ctx.ui.select(`${title}. ${PRICE_LEGEND}`, found.length > 0 ? found : labels);
}

function searchAsTyped(ctx: ExtensionContext, title: string, labels: string[]): Promise<string | undefined> {
	return ctx.ui.custom((_tui, theme, keys, done) => {
		const border = new DynamicBorder((line) => theme.fg("border", line));
		const heading = new Text(`${theme.fg("accent", theme.bold(`${title}. Type to search.`))}\n${PRICE_LEGEND}`, 1, 1);
		const search = new Input();
		search.focused = true;
		const listMatches = () => {
			const items = matching(labels, search.getValue()).map((label) => ({ value: label, label }));
			const style = { ...getSelectListTheme(), noMatch: () => theme.fg("muted", "  No such model has credentials") };
			const list = new SelectList(items, VISIBLE_MODELS, style);
			list.onSelect = ({ value }) => done(value);
			list.onCancel = () => done(undefined);
			return list;
		};
		let list = listMatches();
		return {
			render: (width) => [border, heading, search, list, border].flatMap((part) => part.render(width)),
			invalidate: () => heading.invalidate(),
			handleInput(data) {
				const moves = ["up", "down", "pageUp", "pageDown", "confirm", "cancel"] as const;
				if (moves.some((move) => keys.matches(data, `tui.select.${move}`))) return list.handleInput(data);
				search.handleInput(data);
				list = listMatches();
			},
		};
	});
}
