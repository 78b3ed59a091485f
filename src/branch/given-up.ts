// Marks the reply with which the repairs end a run, so that other features can tell why it ended.
// To Pi it is a failed request. The cause is stored with it, as one of the message's diagnostics.
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { STOP_MESSAGES } from "../host/stop-messages.ts";

const DIAGNOSTIC = "tiller-gave-up";

/** Only `empty` may be the provider's doing. The others are failures of the task. */
export type GiveUpCause = keyof typeof STOP_MESSAGES;

/** The reply as a failed one. Its `errorMessage` is a sentence for the user. */
export function givenUp(reply: AssistantMessage, cause: GiveUpCause): AssistantMessage {
	const mark = { type: DIAGNOSTIC, timestamp: Date.now(), details: { cause } };
	const diagnostics = [...(reply.diagnostics ?? []), mark];
	return { ...reply, stopReason: "error", errorMessage: STOP_MESSAGES[cause], diagnostics };
}

/** Undefined for any other reply, a provider's error or the user's abort included. */
export function giveUpCauseOf({ stopReason, diagnostics }: AssistantMessage): GiveUpCause | undefined {
	const mark = stopReason === "error" ? diagnostics?.find(({ type }) => type === DIAGNOSTIC) : undefined;
	return mark?.details?.cause as GiveUpCause | undefined;
}
