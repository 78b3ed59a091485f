// Reads the watched accounts and windows out of a gateway's reply, in magpie's format.
import { type Static, Type } from "typebox";
import { Value } from "typebox/value";
import type { GatewayPlan } from "../../config/quota.ts";
import { oneLine } from "../../ui/say.ts";
import { type Figures, parseTime, type Reading, type UsageWindow } from "../reading.ts";

const maybeText = Type.Optional(Type.Union([Type.String(), Type.Null()]));

// Loose on purpose: an oddity in an account or window that isn't watched is none of our concern.
export const Account = Type.Object({
	provider: Type.String(),
	plan: maybeText,
	user: maybeText,
	error: maybeText,
	readAt: Type.Optional(Type.Unknown()),
	asOf: Type.Optional(Type.Unknown()),
	windows: Type.Optional(
		Type.Union([Type.Array(Type.Object({ name: Type.String(), used: Type.Optional(Type.Unknown()) })), Type.Null()]),
	),
});
export type Account = Static<typeof Account>;

const List = Type.Object({ data: Type.Array(Type.Object({ provider: Type.String() })) });
const Unlimited = Type.Object({ unlimited: Type.Literal(true) });
/** With `text` or `balance`, `used` is not a share. */
const Share = Type.Object({
	used: Type.Number({ minimum: 0 }),
	text: Type.Optional(Type.Literal(false)),
	balance: Type.Optional(Type.Null()),
	resetsAt: Type.Optional(Type.Unknown()),
});

export function sameName(a: string | null | undefined, b: string | null | undefined): boolean {
	const plain = (name: typeof a) => (name ?? "").normalize("NFKC").trim().toLowerCase();
	return plain(a) === plain(b);
}

/** `cachedTime` dates an account that the reply leaves undated. */
export async function readGateway(
	json: unknown,
	plan: GatewayPlan,
	cachedTime: (account: Account) => Promise<number | undefined>,
): Promise<Reading> {
	if (!Value.Check(List, json)) return { unreadable: "the reply is not a list of accounts" };
	const listed = json.data.filter(({ provider }) => !plan.provider || sameName(provider, plan.provider));
	if (!Value.Check(Type.Array(Account), listed)) return { unreadable: "an account in the reply is malformed" };
	const accounts = listed.filter((account) => isWatched(account, plan));
	if (!accounts.length) {
		const wanted = [plan.provider, plan.plan].filter(Boolean).join(" ") || `with ${plan.windows.join(", ")}`;
		return { unreadable: `the gateway lists no account ${wanted}` };
	}

	const figures: Figures = { windows: [], balances: [], readAt: [] };
	for (const account of accounts) {
		const whose = accounts.length > 1 ? ` (${oneLine(account.user || account.provider, 40)})` : "";
		if (account.error) return { unreadable: `the gateway reports "${oneLine(account.error, 120)}"${whose}` };
		for (const name of plan.windows) {
			const found = windowsNamed(account, name);
			if (!found.length) return { unreadable: `the window "${name}" is missing${whose}` };
			for (const window of found) {
				const usage = usageOf(window, name + whose);
				if (!usage) return { unreadable: `the window "${name}" gives no percent${whose}` };
				figures.windows.push(usage);
			}
		}
		const stated = [account.readAt, account.asOf].filter((time) => time != null);
		for (const time of stated.length ? stated.map(parseTime) : [await cachedTime(account)]) {
			if (time === undefined) return { unreadable: `the reading's age is unknown${whose}` };
			figures.readAt.push(time);
		}
	}
	return figures;
}

export function windowsNamed(account: Account, name: string) {
	return (account.windows ?? []).filter((window) => sameName(window.name, name));
}

/** A failed account may lack its plan and has no windows, so it can't be ruled out by either. */
function isWatched(account: Account, plan: GatewayPlan): boolean {
	if (account.error && !account.plan) return true;
	if (plan.plan) return sameName(account.plan, plan.plan);
	return Boolean(plan.provider || account.error) || plan.windows.every((name) => windowsNamed(account, name).length);
}

function usageOf(window: unknown, name: string): UsageWindow | undefined {
	if (Value.Check(Unlimited, window)) return { name };
	if (Value.Check(Share, window)) return { name, usedPercent: window.used, resetsAt: parseTime(window.resetsAt) };
	return undefined;
}
