// Says what kind of fault a failed request is. Every failure is one, except a context overflow and
// a refusal on content. The kind sets the words and the rest; it never decides whether work moves.
import { type AssistantMessage, isContextOverflow, type ProviderResponse } from "@earendil-works/pi-ai";
import { limitResetsAt } from "../quota/sources/headers.ts";
import { oneLine } from "../ui/say.ts";
import type { Fault } from "./reasons.ts";

/** Finish reasons by which a provider refuses the content. */
const REFUSING_STOP = /refusal|sensitive|safety|content.?filter|prohibited|blocklist|guardrail|recitation|spii/i;
/** No status marks a refusal, so this is the one place where a provider's words decide a move. */
const REFUSING_WORDS = anyOf(
	/content.?(?:exists.?risk|filter(?:ed|ing)?\b|moderation|(?:management.?)?policy|violat)/,
	/(?:inappropriate|unsafe|sensitive|prohibited|harmful).?(?:content|words)/,
	/contains? sensitive|new_sensitive|data.?inspection.?failed|considered high risk|censorship/,
	/\b(?:content|input|message|prompt|request) (?:was|has been) flagged|flagged (?:this|your)/,
	/敏感|涉敏|内容.{0,8}(?:违规|不安全|不合规|审核)|(?:违规|不安全|不当)的?(?:内容|信息)/,
);
/** These also explain a suspended account, so they count only when no account is named. */
const POLICY_WORDS = /(?:usage|safety|cyber).?(?:polic|guideline|system)/i;
const NAMES_ACCOUNT = /\byour (?:account|organi[sz]ation|(?:api )?key|access)\b/i;
/** The filter itself is down, which says nothing of the content. */
const FILTER_IS_DOWN = /(?:filter\w*|moderation)(?: \w+){0,3} (?:unavailable|timed out)/i;
/** These are about the login, the account, the model or the rate, whatever words come with them. */
const NEVER_ABOUT_CONTENT = [401, 402, 404, 408, 410, 429];
/** Some providers answer 400 for an empty account, which should rest like a 402. */
const ABOUT_ACCOUNT =
	/(?<![\w./-])(?:account|balance|billing|credits?|payment|quota|(?:extra|api) usage|usage limits?)\b|余额|额度|欠费/i;
/** For providers that report no response. */
const STATED_STATUS = /(?:^|: |\()([45]\d\d)\b/;

const KIND_BY_STATUS: Record<number, Fault["kind"]> = {
	401: "login",
	402: "account",
	403: "account",
	404: "missing",
	408: "capacity",
	410: "missing",
	429: "limit",
};

/** The parts of a failed reply that say why it failed. */
type FailedReply = Pick<AssistantMessage, "stopReason" | "errorMessage" | "rawStopReason">;

export function isContentRefusal(reply: FailedReply, response?: ProviderResponse): boolean {
	const { errorMessage: text = "", rawStopReason = "" } = reply;
	if (REFUSING_STOP.test(rawStopReason)) return true;
	if (NEVER_ABOUT_CONTENT.includes(statusOf(text, response) ?? 0) || FILTER_IS_DOWN.test(text)) return false;
	return REFUSING_WORDS.test(text) || (POLICY_WORDS.test(text) && !NAMES_ACCOUNT.test(text));
}

/** Over WebSocket, Codex sends a failure's status and headers inside an error event. */
export function responseIn(event: unknown): ProviderResponse | undefined {
	const { type, status_code, status = status_code, headers }: Record<string, unknown> = Object(event);
	if (type !== "error" || typeof status !== "number") return undefined;
	const fields = Object.entries(Object(headers)).map(([name, value]) => [name.toLowerCase(), String(value)]);
	return { status, headers: Object.fromEntries(fields) };
}

/** The fault behind a failed reply, if another model may be asked in its place. */
export function faultOf(reply: FailedReply, response?: ProviderResponse): Fault | undefined {
	if (isContextOverflow(reply as AssistantMessage) || isContentRefusal(reply, response)) return undefined;
	const text = reply.errorMessage ?? "";
	const status = statusOf(text, response);
	const headers = response?.headers ?? {};
	return {
		kind: status ? kindOf(status, text) : response ? "broken" : "unanswered",
		status,
		detail: withoutJson(text),
		resetsAt: status ? (retryAfter(headers) ?? limitResetsAt(headers, Date.now())) : undefined,
	};
}

function statusOf(text: string, response?: ProviderResponse): number | undefined {
	const status = response?.status ?? Number(STATED_STATUS.exec(text)?.[1]);
	return status >= 400 ? status : undefined;
}

function anyOf(...patterns: RegExp[]): RegExp {
	return new RegExp(patterns.map(({ source }) => source).join("|"), "i");
}

function kindOf(status: number, text: string): Fault["kind"] {
	if (status >= 500) return "capacity";
	return KIND_BY_STATUS[status] ?? (ABOUT_ACCOUNT.test(text) ? "account" : "rejected");
}

/** The time that Retry-After names, in seconds from now or as a date. */
function retryAfter(headers: Record<string, string>): number | undefined {
	const { "retry-after": written = "", "retry-after-ms": milliseconds } = headers;
	if (Number(milliseconds) > 0) return Date.now() + Number(milliseconds);
	return /^\d+(?:\.\d+)?$/.test(written) ? Date.now() + Number(written) * 1000 : Date.parse(written) || undefined;
}

/** A provider's own sentence, out of the JSON or HTML in which it came. */
export function withoutJson(text: string): string {
	const start = text.slice(0, 2000);
	const message = /"(?:message|error|detail)"\s*:\s*"((?:[^"\\{]|\\.)+)"/.exec(start)?.[1];
	const words = message?.replace(/\\n/g, " ").replace(/\\(["/\\])/g, "$1") ?? start.replace(/[{<].*/s, "");
	return oneLine(words.replace(/^(?:[\w -]+ \(\d{3}\)|\d{3}\b):?/, "").replace(/[:\s]+$/, ""), 160);
}
