// Rewords a failed reply for its reader. The provider's own text stays in its diagnostics.
//
// Pi decides by an error's words whether to wait and retry, so each wording is put to Pi's own
// test, and a barer one is used if it would bring a retry that the error did not have or need.
import { type AssistantMessage, isRetryableAssistantError } from "@earendil-works/pi-ai";
import { authorOf } from "../branch/entries.ts";
import { withoutJson } from "./fault.ts";
import { explain, type Fault, faultWords } from "./reasons.ts";

/** For a reply whose task goes on with another model, at once. */
export function asHandedOver(reply: AssistantMessage, fault: Fault): AssistantMessage {
	return reworded(reply, [fault.detail, `The model ${faultWords(fault)}.`], false);
}

/** For a reply that ends its task, with the remedy if there is one. */
export function asLastFailure(reply: AssistantMessage, fault: Fault): AssistantMessage {
	const forms = [fault, { ...fault, status: undefined }, { kind: fault.kind, detail: "" }];
	const wordings = forms.map((fault) => explain({ kind: "failed", model: authorOf(reply), fault }));
	return reworded(reply, wordings, isRetryableAssistantError(reply));
}

export function asRefused(reply: AssistantMessage): AssistantMessage {
	const refused = "The provider refused the content, so no other model was asked";
	return reworded(reply, [`${refused}: ${withoutJson(reply.errorMessage ?? "")}`, `${refused}.`], false);
}

function reworded(reply: AssistantMessage, wordings: string[], mayBeRetried: boolean): AssistantMessage {
	const original = { type: "provider_error", timestamp: Date.now(), error: { message: reply.errorMessage ?? "" } };
	const diagnostics = [...(reply.diagnostics ?? []), original];
	const replies = wordings.filter(Boolean).map((errorMessage) => ({ ...reply, errorMessage, diagnostics }));
	return replies.find((it) => mayBeRetried || !isRetryableAssistantError(it)) ?? reply;
}
