// Keeps a request that a router refused from costing the user their conversation.
//
// Pi stores the refusal as a reply of the virtual model, takes that model's unknown window for 0,
// and so compacts. Filed under the model that holds the conversation, it meets the real window.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { authorOf, lastRealReply } from "../branch/entries.ts";
import { type ModelId, sameModel } from "../config/model-ref.ts";

export function refileRoutingErrors(pi: ExtensionAPI, router: ModelId): void {
	pi.on("message_end", ({ message }, ctx) => {
		if (message.role !== "assistant" || !sameModel(authorOf(message), router)) return undefined;
		const holder = lastRealReply(ctx.sessionManager)?.message;
		return holder && { message: { ...message, api: holder.api, provider: holder.provider, model: holder.model } };
	});
}
