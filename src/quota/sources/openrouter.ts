// Reads the used share of an OpenRouter key's credit limit.
import { Type } from "typebox";
import { Value } from "typebox/value";
import { percentOf, type Reading } from "../reading.ts";

const KeyReply = Type.Object({
	data: Type.Union([
		Type.Object({ limit: Type.Number({ minimum: 0 }), limit_remaining: Type.Number() }),
		Type.Object({ limit: Type.Null() }),
	]),
});

/** Pi's OpenRouter models have `/api/v1` or, on the Anthropic-style API, `/api` as their base. */
export function openrouterUrl(baseUrl: string): string {
	const url = new URL(baseUrl);
	url.pathname = `${url.pathname.replace(/(\/v1)?\/*$/, "")}/v1/key`;
	return url.href;
}

/** `usage` is left alone: it counts all time, while the limit may reset. */
export function readOpenrouter(json: unknown): Reading {
	if (!Value.Check(KeyReply, json)) return { unreadable: "the reply does not describe an OpenRouter key" };
	const { data } = json;
	const usedPercent = data.limit === null ? undefined : usedShare(data.limit, data.limit_remaining);
	return { windows: [{ name: "Key limit", usedPercent }], balances: [], readAt: [Date.now()] };
}

function usedShare(limit: number, remaining: number): number {
	return limit === 0 ? 100 : Math.max(0, percentOf((limit - remaining) / limit));
}
