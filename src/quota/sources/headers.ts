// Reads the subscription windows that Anthropic and Codex send along with a model's reply.
import { Type } from "typebox";
import { Value } from "typebox/value";
import { type Figures, parseTime, percentOf, type UsageWindow } from "../reading.ts";

const ANTHROPIC = "anthropic-ratelimit-unified";
const CODEX_WINDOWS = ["primary", "secondary"];
const DAY_MINUTES = 24 * 60;
/** A reset further off than this is a mistake, and would keep the pool shut for good. */
const LONGEST_WINDOW_MS = 32 * DAY_MINUTES * 60_000;

/** How long a rejection, or a window with no reset time, is believed. */
const UNDATED_MS = 5 * 60_000;

const CodexEvent = Type.Object({
	metered_limit_name: Type.Optional(Type.Unknown()),
	rate_limits: Type.Record(Type.String(), Type.Unknown()),
});

type Header = (name: string) => string | undefined;

/** An absent part means that the reply says nothing of it, not that nothing is used. */
export interface ReplyReading {
	/** Of the whole account. */
	shared?: Figures;
	/** Of the model that replied, alone. */
	own?: Figures;
}

export function readHeaders(headers: Record<string, string>): ReplyReading {
	const lowered = new Map(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value.trim()]));
	const header: Header = (name) => lowered.get(name);
	const windows = [
		anthropicWindow(header, "5h", "5 hours"),
		anthropicWindow(header, "7d", "7 days"),
		...CODEX_WINDOWS.map((key) => codexWindow(key, (field) => header(`x-codex-${key}-${field.replace("_", "-")}`))),
	].filter((window) => window !== undefined);
	if (header(`${ANTHROPIC}-status`) !== "rejected") return { shared: figuresOf(windows) };

	// A claim names the limit that was hit. Without one, shared windows that have room rule themselves out.
	const claim = header(`${ANTHROPIC}-representative-claim`);
	const isShared = claim ? ["five_hour", "seven_day"].includes(claim) : windows.length === 0 || windows.some(isFull);
	if (isShared) return { shared: figuresOf(windows, "Anthropic reports that the limit is reached") };
	const own = {
		name: "The model's own limit",
		usedPercent: 100,
		resetsAt: parseReset(header(`${ANTHROPIC}-reset`)),
	};
	return { shared: figuresOf(windows), own: figuresOf([own]) };
}

/** Over WebSocket, Codex sends its windows as an event. It meters some models apart, under other names. */
export function readCodexEvent(event: unknown): ReplyReading {
	if (!Value.Check(CodexEvent, event)) return {};
	const windows = CODEX_WINDOWS.flatMap((key) => {
		const fields: Record<string, unknown> = Object(event.rate_limits[key]);
		return codexWindow(key, (field) => fields[field]?.toString()) ?? [];
	});
	const figures = figuresOf(windows);
	return (event.metered_limit_name ?? "codex") === "codex" ? { shared: figures } : { own: figures };
}

/** When the last of the limits that these headers show as used up will reset. */
export function limitResetsAt(headers: Record<string, string>): number | undefined {
	const { shared, own } = readHeaders(headers);
	const full = [...(shared?.windows ?? []), ...(own?.windows ?? [])].filter(isFull);
	const stated = shared?.refusal ? parseReset(headers[`${ANTHROPIC}-reset`]) : undefined;
	return Math.max(stated ?? 0, ...full.map(({ resetsAt = 0 }) => resetsAt)) || undefined;
}

function figuresOf(windows: UsageWindow[], refusal?: string): Figures | undefined {
	return windows.length || refusal ? { windows, balances: [], refusal, readAt: [Date.now()] } : undefined;
}

function isFull({ usedPercent = 0 }: UsageWindow): boolean {
	return usedPercent >= 100;
}

/** The part of a reading that still holds. Usage doesn't fall before a window resets, so a window holds until then. */
export function stillCurrent(seen: Figures): Figures | undefined {
	const now = Date.now();
	const recent = seen.readAt.every((time) => now - time <= UNDATED_MS);
	const windows = seen.windows.filter(({ resetsAt }) => (resetsAt === undefined ? recent : now < resetsAt));
	const refusal = recent && windows.length === seen.windows.length ? seen.refusal : undefined;
	return windows.length || refusal ? { windows, balances: [], refusal, readAt: [] } : undefined;
}

function anthropicWindow(header: Header, key: string, name: string): UsageWindow | undefined {
	const fraction = parseNumber(header(`${ANTHROPIC}-${key}-utilization`));
	if (fraction === undefined) return undefined;
	return { name, usedPercent: percentOf(fraction), resetsAt: parseReset(header(`${ANTHROPIC}-${key}-reset`)) };
}

function codexWindow(key: string, field: Header): UsageWindow | undefined {
	const usedPercent = parseNumber(field("used_percent"));
	const minutes = parseNumber(field("window_minutes"));
	const resetsAt = parseReset(field("reset_at"));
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
function parseReset(text: string | undefined): number | undefined {
	const seconds = parseNumber(text);
	const time = seconds === undefined ? parseTime(text) : seconds * 1000;
	return time && time - Date.now() < LONGEST_WINDOW_MS ? time : undefined;
}
