// Reads a DeepSeek account's balance.
import { Type } from "typebox";
import { Value } from "typebox/value";
import type { Reading } from "../reading.ts";

const BalanceReply = Type.Object({
	is_available: Type.Boolean(),
	balance_infos: Type.Array(
		Type.Object({
			currency: Type.String({ pattern: "^[A-Z]{3}$" }),
			total_balance: Type.String({ pattern: "^-?\\d{1,15}(\\.\\d+)?$" }),
		}),
	),
});

/** The balance is served beside the model APIs, not under one of them. */
export function deepseekUrl(baseUrl: string): string {
	const url = new URL(baseUrl);
	url.pathname = `${url.pathname.replace(/(\/anthropic)?(\/v1|\/beta)?\/*$/, "")}/user/balance`;
	return url.href;
}

export function readDeepseek(json: unknown): Reading {
	if (!Value.Check(BalanceReply, json)) return { unreadable: "the reply is not a DeepSeek balance" };
	return {
		windows: [],
		balances: json.balance_infos.map(({ currency, total_balance }) => ({ currency, amount: Number(total_balance) })),
		refusal: json.is_available ? undefined : "DeepSeek reports that the balance is insufficient",
		readAt: [Date.now()],
	};
}
