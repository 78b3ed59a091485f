// Passes what we send outside the conversation through other extensions' masks.
// Each function throws if a hook does, and then nothing may be sent.
import { randomUUID } from "node:crypto";
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { contentText, type ToolResultMessage, type UserMessage } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { applyContextHook } from "./context-edits.ts";
import { otherExtensions } from "./parent-session.ts";

/** The text as the hooks would let it be sent, were it the user's message. */
export async function redactText(pi: ExtensionAPI, ctx: ExtensionContext, text: string): Promise<string> {
	return redactMessage(pi, ctx, { role: "user", content: [{ type: "text", text }], timestamp: Date.now() });
}

/** A command's output as the hooks would let it be sent, were it the result of a `bash` call. */
export async function redactOutput(pi: ExtensionAPI, ctx: ExtensionContext, text: string): Promise<string> {
	const call = { toolCallId: randomUUID(), toolName: "bash", isError: false, timestamp: Date.now() };
	let message: ToolResultMessage = { role: "toolResult", content: [{ type: "text", text }], ...call };
	const type = "message_end";
	for (const handler of handlersOf(pi, type)) {
		const result = (await handler({ type, message }, ctx)) as { message?: ToolResultMessage } | undefined;
		message = result?.message ?? message;
	}
	return redactMessage(pi, ctx, message);
}

async function redactMessage(pi: ExtensionAPI, ctx: ExtensionContext, message: UserMessage | ToolResultMessage) {
	let messages: AgentMessage[] = [message];
	for (const type of ["context", "context_with_system"]) {
		for (const handler of handlersOf(pi, type)) {
			messages = await applyContextHook((given) => handler({ type, messages: given }, ctx), messages);
		}
	}
	return contentText((messages[0] as typeof message | undefined)?.content ?? "");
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
