import { type AssistantMessage, isContextOverflow, isRetryableAssistantError } from "@earendil-works/pi-ai";
import { oneLine } from "../ui/say.ts";

/** Statuses and limits that Pi does not retry, because the same model would only fail again. */
const STATUS = /^\W*(?:402|429|5\d\d)\b|(?:\(|\b(?:status|code|http)\W{0,4})(?:402|429|5\d\d)\b/i;
const LIMIT =
	/usage.?limit|limit (?:reached|exceeded)|reached your .{0,40}(?:limit|allowance)|quota|billing|out of budget|payment required|insufficient.?(?:balance|credit|fund)|(?:credit|available) balance|retry delay|余额不足|额度|使用上限/i;

/** What went wrong at the provider, if that is why this reply failed. Another model may then do better. */
export function providerFault(reply: AssistantMessage): string | undefined {
	const { stopReason, errorMessage = "" } = reply;
	if (stopReason !== "error" || isContextOverflow(reply)) return undefined;
	const isFault = isRetryableAssistantError(reply) || STATUS.test(errorMessage) || LIMIT.test(errorMessage);
	return isFault ? oneLine(errorMessage, 120) : undefined;
}

/** The same for a summary, of whose failure Pi gives only the text. Pi's judges read nothing else of a failed reply. */
export function summaryFault(errorMessage: string): string | undefined {
	const cause = errorMessage.replace(/^.*summarization failed: /i, "");
	return providerFault({ stopReason: "error", errorMessage: cause } as AssistantMessage);
}
