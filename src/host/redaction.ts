// Passes what we send outside the conversation through other extensions' masks.
// Each function throws if a hook does, and then nothing may be sent.
import { randomUUID } from "node:crypto";
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { otherExtensions } from "./other-extensions.ts";
import { requestHooks } from "./request-hooks.ts";

/** The text as the hooks would let it be sent, were it the user's message. */
export function redactText(pi: ExtensionAPI, ctx: ExtensionContext, text: string): Promise<string> {
	return redact(pi, ctx, { role: "user", content: [{ type: "text", text }], timestamp: Date.now() });
}

/** A command's output as the hooks would let it be sent, were it the result of a `bash` call. */
export async function redactOutput(pi: ExtensionAPI, ctx: ExtensionContext, text: string): Promise<string> {
	const call = { toolCallId: randomUUID(), toolName: "bash", isError: false, timestamp: Date.now() };
	const result: AgentMessage = { role: "toolResult", content: [{ type: "text", text }], ...call };
	return redact(pi, ctx, await requestHooks(otherExtensions(pi), ctx).message(result));
}

/** What the user tells a child. Pi runs no `input` hook for a command or for our viewer. */
export async function redactSteering(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	text: string,
	exempt: string[],
): Promise<string> {
	const extensions = otherExtensions(pi, exempt).filter(({ isExempt }) => !isExempt);
	return requestHooks(extensions, ctx).steering(text);
}

/** For a request's `onPayload`. */
export async function redactPayload(pi: ExtensionAPI, ctx: ExtensionContext, payload: unknown): Promise<unknown> {
	return requestHooks(otherExtensions(pi), ctx).payload(payload);
}

async function redact(pi: ExtensionAPI, ctx: ExtensionContext, message: AgentMessage): Promise<string> {
	const [sent] = await requestHooks(otherExtensions(pi), ctx).conversation([message]);
	return sent && "content" in sent ? contentText(sent.content) : "";
}
