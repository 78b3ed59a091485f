// How a model is written in config and agent files: provider/model:thinking.
import type { ModelThinkingLevel } from "@earendil-works/pi-ai";
import { Type } from "typebox";

export const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;

export interface ModelId {
	provider: string;
	id: string;
}

export interface ModelRef extends ModelId {
	thinking: ModelThinkingLevel;
}

/** A pattern for any of these words. JSON Schema has no flag to ignore case, so it spells out both. */
export function inAnyCase(words: readonly string[]): string {
	return words.join("|").replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
}

const ANY_LEVEL = inAnyCase(THINKING_LEVELS);

export const MODEL_REF_PATTERN = `^[^/\\s]+/\\S+:(${ANY_LEVEL})$`;

/** The provider ends at the first slash and the level starts at the last colon, so an id may hold both. */
const MODEL = new RegExp(`^([^/\\s]+)/(\\S+?)(?::(${ANY_LEVEL}))?$`);

export const ModelRefText = Type.String({
	pattern: MODEL_REF_PATTERN,
	description: `provider/model:thinking, where thinking is one of ${THINKING_LEVELS.join(", ")}`,
});

/** Reads `provider/model`, with or without `:thinking`. */
export function parseModel(text: string): (ModelId & Partial<ModelRef>) | undefined {
	const [, provider, id, level] = MODEL.exec(text) ?? [];
	const thinking = THINKING_LEVELS.find((known) => known === level?.toLowerCase());
	return provider && id ? { provider, id, ...(thinking && { thinking }) } : undefined;
}

export function parseModelRef(text: string): ModelRef | undefined {
	const model = parseModel(text);
	return model?.thinking && { ...model, thinking: model.thinking };
}

export function formatModelId({ provider, id }: ModelId): string {
	return `${provider}/${id}`;
}

export function formatModelRef(ref: ModelRef): string {
	return `${formatModelId(ref)}:${ref.thinking}`;
}

/** Ignores the thinking level. */
export function sameModel(a: ModelId, b: ModelId): boolean {
	return a.provider === b.provider && a.id === b.id;
}
