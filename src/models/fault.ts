// Says what kind of fault a failed request is. Any error is one, so no wording has to be known.
import { type AssistantMessage, isContextOverflow, type ProviderResponse } from "@earendil-works/pi-ai";
import type { ModelRegistry } from "@earendil-works/pi-coding-agent";
import type { ModelId } from "../config/model-ref.ts";
import { limitResetsAt } from "../quota/sources/headers.ts";
import { oneLine } from "../ui/say.ts";
import type { Fault } from "./reasons.ts";
import { isContentRefusal } from "./refusal.ts";

/** Some providers answer 400 for a bad key, an empty account or a rate limit, which should rest. */
const ABOUT_LOGIN =
	/(?:invalid|incorrect|expired)[ _]api[ _-]?key|api[ _-]?key[ _](?:is )?(?:not valid|invalid|expired)/i;
const ABOUT_ACCOUNT =
	/(?<![\w./-])(?:account|organi[sz]ation|balance|billing|credits?|payment|quota|(?:extra|api) usage|usage limits?)\b|余额|额度|欠费/i;
const ABOUT_RATE = /rate.?limit|high.frequency|too many requests|频繁/i;
/** The name of a tool or a field, which may be any word. */
const QUOTED_NAME = /['`][\w.-]+['`]/g;
/** For providers that report no response. */
const STATED_STATUS = /(?:^|: |\()([45]\d\d)\b/;
/** From such a field on, an error quotes the conversation, whose words say nothing of the fault. */
const QUOTED_CONVERSATION = /["'](?:input|messages|failed_generation)\\?["']\s*:.*/s;

const KIND_BY_STATUS: Record<number, Fault["kind"]> = {
	401: "login",
	402: "account",
	403: "account",
	404: "missing",
	408: "capacity",
	410: "missing",
	429: "limit",
};

const KIND_BY_WORDS = [
	[ABOUT_LOGIN, "login"],
	[ABOUT_RATE, "limit"],
	[ABOUT_ACCOUNT, "account"],
] as const;

export function faultOf(reply: AssistantMessage, response?: ProviderResponse): Fault {
	const error = (reply.errorMessage ?? "").replace(QUOTED_CONVERSATION, "");
	const stated = response?.status ?? Number(STATED_STATUS.exec(error)?.[1]);
	const status = stated >= 400 ? stated : undefined;
	const headers = response?.headers ?? {};
	const resetsAt = status && (retryAfter(headers) ?? limitResetsAt(headers) ?? statedReset(error));

	function kindOf(): Fault["kind"] {
		if (isContentRefusal(error, status, reply.rawStopReason)) return "refusal";
		// Pi takes "too many tokens" for an overflow, even if they are too many for this minute.
		if (status !== 429 && isContextOverflow(reply)) return "overflow";
		if (!status) return response ? "broken" : "unanswered";
		if (status >= 500) return "capacity";
		const words = error.replace(QUOTED_NAME, "");
		return KIND_BY_STATUS[status] ?? KIND_BY_WORDS.find(([pattern]) => pattern.test(words))?.[1] ?? "rejected";
	}

	return { kind: kindOf(), status, detail: withoutJson(error), resetsAt };
}

/** Pi resolves a login before it calls the provider, so no stream sees a failed refresh. */
export async function loginFault({ provider, id }: ModelId, registry: ModelRegistry): Promise<Fault | undefined> {
	const model = registry.find(provider, id);
	const auth = model && (await registry.getApiKeyAndHeaders(model));
	return auth?.ok === false ? { kind: "login", detail: withoutJson(auth.error) } : undefined;
}

/** Over WebSocket, Codex sends a failure's status and headers inside an error event. */
export function responseIn(event: unknown): ProviderResponse | undefined {
	const { type, status_code, status = status_code, headers }: Record<string, unknown> = Object(event);
	if (type !== "error" || typeof status !== "number") return undefined;
	const fields = Object.entries(Object(headers)).map(([name, value]) => [name.toLowerCase(), String(value)]);
	return { status, headers: Object.fromEntries(fields) };
}

/** The time that Retry-After names, in seconds from now or as a date. */
function retryAfter(headers: Record<string, string>): number | undefined {
	const { "retry-after": written = "", "retry-after-ms": milliseconds } = headers;
	if (Number(milliseconds) > 0) return Date.now() + Number(milliseconds);
	return /^\d+(?:\.\d+)?$/.test(written) ? Date.now() + Number(written) * 1000 : Date.parse(written) || undefined;
}

/** The reset that an error gives itself: `resets_in_seconds`, or words such as "Resets in 3hr 56min". */
function statedReset(error: string): number | undefined {
	const seconds = Number(/resets_in_seconds\W+(\d+)/.exec(error)?.[1]);
	const [, days = 0, hours = 0, minutes = 0] =
		/(?:resets|try again) in ~?(?:(\d+) ?d[a-z]* ?)?(?:(\d+) ?h[a-z]* ?)?(?:(\d+) ?m(?!s|illi|on))?/i.exec(error) ?? [];
	const wait = seconds || 60 * (60 * (24 * Number(days) + Number(hours)) + Number(minutes));
	return wait > 0 ? Date.now() + wait * 1000 : undefined;
}

/** A provider's own sentence, out of the JSON or HTML in which it came. */
function withoutJson(text: string): string {
	const start = text.slice(0, 2000);
	const message = /"(?:message|error|detail)"\s*:\s*"(?!<)((?:[^"\\{]|\\.)+)"/.exec(start)?.[1];
	const words = message?.replace(/\\n/g, " ").replace(/\\(["/\\])/g, "$1") ?? start.replace(/[{<].*/s, "");
	return oneLine(words.replace(/^(?:[\w -]+ \(\d{3}\)|\d{3}\b):?/, "").replace(/[:\s]+$/, ""), 160);
}
