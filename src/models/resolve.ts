// Finds a written model in Pi's catalogue, or says why it cannot be used and which is nearest.
import { type Api, clampThinkingLevel, type Model } from "@earendil-works/pi-ai";
import type { ModelRegistry } from "@earendil-works/pi-coding-agent";
import {
	formatModelId,
	formatModelRef,
	type ModelId,
	type ModelRef,
	sameModel,
	THINKING_LEVELS,
} from "../config/model-ref.ts";
import { isVirtual } from "../host/virtual-model.ts";

export interface UsableModel {
	model: Model<Api>;
	/** With the level that the model really runs at. */
	ref: ModelRef;
	/** Says so when that is not the level asked for. */
	clamped?: string;
}

export function findModel(written: ModelId, registry: ModelRegistry): Model<Api> | undefined {
	return registry.find(written.provider, written.id) ?? registry.getAll().find((model) => sameModel(model, written));
}

/** The model, or why it cannot be used and the nearest one that can. */
export function resolveModel(ref: ModelRef, registry: ModelRegistry): UsableModel | { problem: string } {
	const model = findModel(ref, registry);
	const refuse = (cause: string) => ({
		problem: `${formatModelId(ref)} ${cause}. ${nearestChoice(formatModelRef(ref), registry)}`,
	});
	if (!model) return refuse("is not a model that Pi knows");
	if (isVirtual(model)) return refuse("is a router, not a model");
	if (!registry.hasConfiguredAuth(model)) return refuse(`has no credentials (run /login for ${ref.provider})`);
	const thinking = clampThinkingLevel(model, ref.thinking);
	const clamped = `${formatModelId(ref)} has no thinking level ${ref.thinking}, so Pi clamped it to ${thinking}`;
	return {
		model,
		ref: { provider: model.provider, id: model.id, thinking },
		clamped: thinking === ref.thinking ? undefined : clamped,
	};
}

export function usableModels(registry: ModelRegistry): Model<Api>[] {
	return registry.getAvailable().filter((model) => !isVirtual(model));
}

/** A sentence that names the usable `provider/model:thinking` most like what the user wrote. */
export function nearestChoice(written: string, registry: ModelRegistry): string {
	const model = nearest(written.replace(/:[a-z]*$/i, ""), usableModels(registry), formatModelId);
	if (!model) return "No model has credentials; run /login.";
	const suffix = /:([a-z]+)$/i.exec(written)?.[1];
	const level = (suffix && nearest(suffix, THINKING_LEVELS, String)) || "high";
	return `The nearest valid choice is ${formatModelRef({ ...model, thinking: clampThinkingLevel(model, level) })}.`;
}

/** The item whose name shares the largest part of its letter pairs with `text`. */
export function nearest<Item>(text: string, items: readonly Item[], nameOf: (item: Item) => string): Item | undefined {
	const wanted = letterPairs(text.slice(0, 200));
	const scores = items.map((item) => {
		const pairs = letterPairs(nameOf(item));
		return [...pairs].filter((pair) => wanted.has(pair)).length / (pairs.size + wanted.size);
	});
	return items[scores.indexOf(Math.max(...scores))];
}

function letterPairs(text: string): Set<string> {
	const padded = ` ${text.toLowerCase()} `;
	return new Set(Array.from({ length: padded.length - 1 }, (_, at) => padded.slice(at, at + 2)));
}
