// Makes other extensions' redaction, headers and prompt rules bind a child.
//
// A child loads no extension, because a second copy would have its own state: a secret masked by
// one copy could not be restored by the other. It calls the parent's live handlers instead.
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { getCurrentSystemPrompt } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { otherExtensions } from "../../host/other-extensions.ts";
import { parentSession } from "../../host/parent-session.ts";
import { type HookFailure, type RequestHooks, requestHooks } from "../../host/request-hooks.ts";
import type { Parent } from "../parent.ts";
import { followForcedPrompt } from "./forced-prompt.ts";

/**
 * Call it after the child's own hooks are registered. Throws if the hooks cannot be lent.
 * If one fails, the child is aborted, and `onFailure` must see that it is not started again.
 */
export function borrowHooks(child: ExtensionAPI, parent: Parent, onFailure: (reason: string) => void): void {
	const lenders = otherExtensions(parent.pi, parent.routing.config.exemptExtensions).filter(
		({ isExempt }) => !isExempt,
	);
	let hasFailed = false;

	/** Resolves to nothing once any hook has failed, and then nothing of the child's may be sent. */
	async function lend<Result>(ctx: ExtensionContext, use: (hooks: RequestHooks) => Promise<Result>) {
		if (hasFailed) return undefined;
		return use(requestHooks(lenders, ctx)).catch(({ message, extension }: HookFailure) => {
			hasFailed = true;
			onFailure(`${message}. To run children without it, add "${extension}" to exemptExtensions in model-routing.json`);
			ctx.abort();
			return undefined;
		});
	}

	child.on("context", async ({ type, messages }, ctx) => ({
		messages: (await lend(ctx, (hooks) => hooks.context(type, messages))) ?? [],
	}));
	child.on("context_with_system", async ({ type, messages }, ctx) => ({
		messages:
			(await lend(ctx, (hooks) => hooks.context(type, messages))) ?? messages.filter(({ role }) => role === "system"),
	}));
	child.on("message_end", async ({ message }, ctx) => {
		// A handler that reacts to a reply would act on the parent, since its `pi` is the parent's.
		const edited = message.role === "assistant" ? message : await lend(ctx, (hooks) => hooks.message(message));
		return edited === message ? undefined : { message: edited ?? withheld(message) };
	});
	child.on(
		"before_provider_request",
		async ({ payload }, ctx) => (await lend(ctx, (hooks) => hooks.payload(payload))) ?? {},
	);
	child.on("before_provider_headers", async (event, ctx) => void (await lend(ctx, (hooks) => hooks.headers(event))));
	child.on("session_before_compact", async (event, ctx) => {
		const result = (await lend(ctx, (hooks) => hooks.compaction(event))) ?? { cancel: true };
		// A summary that ends at an entry which the child does not have is of the parent's conversation.
		const isForeign = result.compaction && !ctx.sessionManager.getEntry(result.compaction.firstKeptEntryId);
		return isForeign ? { cancel: result.cancel } : result;
	});

	const forced = parent.promptOptions()?.forceSystemPrompt;
	if (forced === undefined) return;
	// The transcript keeps the prompt as Pi made it.
	const made = getCurrentSystemPrompt(parentSession(parent.pi).messages.filter((message) => message.role === "system"));
	child.on("before_agent_start", ({ systemPromptOptions }) => followForcedPrompt(systemPromptOptions, made, forced));
}

/** The hook sees a message only once, so a resumed child would send what it had failed on. */
function withheld(message: AgentMessage): AgentMessage {
	if (message.role !== "user" && message.role !== "toolResult") return message;
	return { ...message, content: [{ type: "text", text: "This was withheld, because an extension failed on it." }] };
}
