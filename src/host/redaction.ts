// Passes what we send outside the conversation through other extensions' masks.
// Both functions throw if a hook does, and then nothing may be sent.
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { contentText, type UserMessage } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { applyContextHook } from "./context-edits.ts";
import { otherExtensions } from "./parent-session.ts";

/** The text as the context hooks would let it be sent, were it the user's message. */
export async function redactText(pi: ExtensionAPI, ctx: ExtensionContext, text: string): Promise<string> {
	let messages: AgentMessage[] = [{ role: "user", content: [{ type: "text", text }], timestamp: Date.now() }];
	for (const type of ["context", "context_with_system"]) {
		for (const handler of handlersOf(pi, type)) {
			messages = await applyContextHook((given) => handler({ type, messages: given }, ctx), messages);
		}
	}
	return contentText((messages[0] as UserMessage).content);
}

/** For a request's `onPayload`. */
export async function redactPayload(pi: ExtensionAPI, ctx: ExtensionContext, made: unknown): Promise<unknown> {
	const type = "before_provider_request";
	let payload = made;
	for (const handler of handlersOf(pi, type)) payload = (await handler({ type, payload }, ctx)) ?? payload;
	return payload;
}

function handlersOf(pi: ExtensionAPI, hook: string) {
	return otherExtensions(pi).flatMap(({ handlers }) => handlers.get(hook) ?? []);
}
