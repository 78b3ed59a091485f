// What a quota source said, in one form for all sources.
export interface UsageWindow {
	name: string;
	/** Absent when the window is unlimited. It may exceed 100. */
	usedPercent?: number;
	/** Milliseconds since the epoch. */
	resetsAt?: number;
}

export interface Balance {
	currency: string;
	amount: number;
}

/** What a source said. Its text is safe to show. */
export interface Figures {
	windows: UsageWindow[];
	balances: Balance[];
	/** Set when the provider itself says that it will refuse requests. */
	refusal?: string;
	/** When each part was read, in milliseconds since the epoch. Empty when age is no concern. */
	readAt: number[];
}

export type Reading = Figures | { unreadable: string };

/** Undefined for anything but RFC 3339: `Date.parse` alone would guess at other text. */
export function parseTime(text: unknown): number | undefined {
	if (typeof text !== "string" || !/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i.test(text))
		return undefined;
	const time = Date.parse(text);
	return Number.isNaN(time) ? undefined : time;
}

/** Drops binary noise, so that 0.29 meets a threshold of 29. */
export function percentOf(fraction: number): number {
	return Math.round(fraction * 1e8) / 1e6;
}
