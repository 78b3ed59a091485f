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

/** The provider ends at the first slash and the level starts at the last colon, so an id may hold both. */
const MODEL_REF = new RegExp(`^([^/\\s]+)/(\\S+):(${THINKING_LEVELS.join("|")})$`);

export const ModelRefText = Type.String({
	pattern: MODEL_REF.source,
	description: `provider/model:thinking, where thinking is one of ${THINKING_LEVELS.join(", ")}`,
});

export function parseModelRef(text: string): ModelRef | undefined {
	const [, provider, id, level] = MODEL_REF.exec(text) ?? [];
	const thinking = THINKING_LEVELS.find((known) => known === level);
	return provider && id && thinking ? { provider, id, thinking } : undefined;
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
