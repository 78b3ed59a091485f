import { type Figures, parseTime, percentOf, STALE_AFTER_MS, type UsageWindow } from "../reading.ts";

const ANTHROPIC = "anthropic-ratelimit-unified";
const DAY_MINUTES = 24 * 60;
/** A reset further off than this is a mistake, and would keep the pool shut for good. */
const LONGEST_WINDOW_MS = 32 * DAY_MINUTES * 60_000;

type Header = (name: string) => string | undefined;

/** The subscription windows on a model's reply. Undefined when it has none, which is not the same as none used. */
export function readHeaders(headers: Record<string, string>, now: number): Figures | undefined {
	const lowered = new Map(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value.trim()]));
	const header: Header = (name) => lowered.get(name);
	const windows = [
		anthropicWindow(header, "5h", "5 hours", now),
		anthropicWindow(header, "7d", "7 days", now),
		codexWindow(header, "primary", now),
		codexWindow(header, "secondary", now),
	].filter((window) => window !== undefined);
	const refusal =
		header(`${ANTHROPIC}-status`) === "rejected" ? "Anthropic reports that the limit is reached" : undefined;
	return windows.length || refusal ? { windows, balances: [], refusal, readAt: [now] } : undefined;
}

/** The part of a reading that still holds. Usage doesn't fall before a window resets, so a window holds until then. */
export function stillCurrent(seen: Figures, now: number): Figures | undefined {
	const recent = seen.readAt.every((time) => now - time <= STALE_AFTER_MS);
	const windows = seen.windows.filter(({ resetsAt }) => (resetsAt === undefined ? recent : now < resetsAt));
	const refusal = recent && windows.length === seen.windows.length ? seen.refusal : undefined;
	return windows.length || refusal ? { windows, balances: [], refusal, readAt: [] } : undefined;
}

function anthropicWindow(header: Header, key: string, name: string, now: number): UsageWindow | undefined {
	const fraction = parseNumber(header(`${ANTHROPIC}-${key}-utilization`));
	if (fraction === undefined) return undefined;
	return { name, usedPercent: percentOf(fraction), resetsAt: parseReset(header(`${ANTHROPIC}-${key}-reset`), now) };
}

function codexWindow(header: Header, key: string, now: number): UsageWindow | undefined {
	const usedPercent = parseNumber(header(`x-codex-${key}-used-percent`));
	const minutes = parseNumber(header(`x-codex-${key}-window-minutes`));
	const resetsAt = parseReset(header(`x-codex-${key}-reset-at`), now);
	if (usedPercent === undefined || !(usedPercent || minutes || resetsAt)) return undefined;
	return { name: minutes ? durationName(minutes) : `The ${key} window`, usedPercent, resetsAt };
}

function durationName(minutes: number): string {
	const [size, unit] =
		minutes % DAY_MINUTES === 0 ? [DAY_MINUTES, "day"] : minutes % 60 === 0 ? [60, "hour"] : [1, "minute"];
	return `${minutes / size} ${unit}${minutes === size ? "" : "s"}`;
}

function parseNumber(text: string | undefined): number | undefined {
	return text && /^\d{1,15}(\.\d+)?(e-\d+)?$/i.test(text) ? Number(text) : undefined;
}

/** Unix seconds or RFC 3339. */
function parseReset(text: string | undefined, now: number): number | undefined {
	const seconds = parseNumber(text);
	const time = seconds === undefined ? parseTime(text) : seconds * 1000;
	return time && time - now < LONGEST_WINDOW_MS ? time : undefined;
}
