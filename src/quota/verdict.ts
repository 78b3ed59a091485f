// Judges a reading against a pool's threshold or floor.
import type { Balance, Figures, Reading, UsageWindow } from "./reading.ts";

/** A gateway reads some vendors only every 15 minutes. */
const STALE_AFTER_MS = 20 * 60_000;
/** Two machines' clocks may differ by this much before a reading counts as dated in the future. */
const CLOCK_SKEW_MS = 30_000;

export type Limit = { threshold: number } | { floor: Partial<Record<string, number>> };

export interface Verdict {
	allow: boolean;
	reason: string;
	/** Of the fullest window, when that decided. */
	usedPercent?: number;
}

/** Why a reading can't be relied on at this time, if it can't. */
export function faultIn(reading: Reading, now = Date.now()): string | undefined {
	if ("unreadable" in reading) return `the quota is unreadable: ${reading.unreadable}`;
	const ages = reading.readAt.map((time) => now - time);
	if (ages.some((age) => age < -CLOCK_SKEW_MS)) return "the quota reading is dated in the future";
	const oldest = ages.reduce((a, b) => Math.max(a, b), 0);
	return isStale(reading, now) ? `the quota reading is stale: ${Math.floor(oldest / 60_000)} minutes old` : undefined;
}

export function isStale(reading: Reading, now = Date.now()): boolean {
	return "readAt" in reading && reading.readAt.some((time) => now - time > STALE_AFTER_MS);
}

/** Allows only on a current reading that is within the limit. */
export function judge(reading: Reading, limit: Limit): Verdict {
	const fault = faultIn(reading);
	if (fault) return { allow: false, reason: fault };
	const { windows, balances, refusal } = reading as Figures;
	if (refusal) return { allow: false, reason: refusal };
	return "floor" in limit ? judgeBalances(balances, limit.floor) : judgeWindows(windows, limit.threshold);
}

function judgeWindows(windows: UsageWindow[], threshold: number): Verdict {
	const [worst] = windows.toSorted((a, b) => (b.usedPercent ?? -1) - (a.usedPercent ?? -1));
	if (worst?.usedPercent === undefined) return { allow: true, reason: "no limit applies" };
	const allow = worst.usedPercent < threshold;
	// Rounded down, so that 79.99 isn't shown as 80 and yet under 80.
	const used = Math.floor(worst.usedPercent * 100 + 1e-6) / 100;
	return {
		allow,
		usedPercent: used,
		reason: `${worst.name} is ${used}% used, ${allow ? "under" : "at or over"} the ${threshold}% threshold`,
	};
}

/** Money in any one currency is enough. */
function judgeBalances(balances: Balance[], floor: Partial<Record<string, number>>): Verdict {
	const watched = balances.filter(({ currency }) => floor[currency] !== undefined);
	const above = watched.find(({ currency, amount }) => amount > (floor[currency] as number));
	const shown = above ?? watched.toSorted((a, b) => b.amount - a.amount)[0];
	if (!shown) return { allow: false, reason: `the account has no balance in ${Object.keys(floor).join(" or ")}` };
	const { currency, amount } = shown;
	return {
		allow: above !== undefined,
		reason: `the balance is ${currency} ${amount.toFixed(2)}, ${above ? "above" : "at or under"} the floor of ${floor[currency]}`,
	};
}
