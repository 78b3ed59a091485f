// Says what kind of fault a failed request is. Every failure is one, except a context overflow and
// a refusal on content. The kind sets the words and the rest; it never decides whether work moves.
import { type AssistantMessage, isContextOverflow, type ProviderResponse } from "@earendil-works/pi-ai";
import { limitResetsAt } from "../quota/sources/headers.ts";
import { oneLine } from "../ui/say.ts";
import type { Fault } from "./reasons.ts";

/** Finish reasons by which a provider refuses the content. */
const REFUSING_STOP = /refusal|sensitive|safety|content.?filter|prohibited|blocklist|guardrail|recitation|spii/i;
/** No status marks a refusal, so this is the one place where a provider's words decide a move. */
const REFUSING_TEXT =
	/content.?(?:exists.?risk|filter|moderation|(?:management.?)?policy|violat)|(?:inappropriate|unsafe|sensitive|prohibited).?content|data.?inspection.?failed|(?:usage|safety|cyber).?(?:polic|guideline|system)|\b(?:was|been) flagged|considered high risk|new_sensitive|敏感|不安全|违规/i;
/** Some providers answer 400 for an empty account, which should rest like a 402. */
const ABOUT_ACCOUNT = /\b(?:account|balance|billing|credits?|payment|quota|usage)\b|余额|额度|欠费/i;
/** For providers that report no response, and for summaries, of which Pi gives only the text. */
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
export type FailedReply = Pick<AssistantMessage, "stopReason" | "errorMessage" | "rawStopReason">;

export function isContentRefusal({ errorMessage = "", rawStopReason = "" }: FailedReply): boolean {
	return REFUSING_STOP.test(rawStopReason) || REFUSING_TEXT.test(errorMessage);
}

/** The fault behind a failed reply, if another model may be asked in its place. */
export function faultOf(reply: FailedReply, response?: ProviderResponse): Fault | undefined {
	if (isContextOverflow(reply as AssistantMessage) || isContentRefusal(reply)) return undefined;
	const text = reply.errorMessage ?? "";
	const stated = response?.status ?? Number(STATED_STATUS.exec(text)?.[1]);
	const status = stated >= 400 ? stated : undefined;
	const headers = response?.headers ?? {};
	return {
		kind: status ? kindOf(status, text) : response ? "broken" : "unanswered",
		status,
		detail: withoutJson(text),
		resetsAt: status ? (retryAfter(headers) ?? limitResetsAt(headers, Date.now())) : undefined,
	};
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
