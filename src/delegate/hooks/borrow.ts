// Makes other extensions' redaction, headers and prompt rules bind a child.
//
// A child loads no extension, because a second copy would have its own state: a secret masked by
// one copy could not be restored by the other. It calls the parent's live handlers instead.
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { getCurrentSystemPrompt } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext, SessionBeforeCompactResult } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../errors.ts";
import { applyContextHook } from "../../host/context-edits.ts";
import { parentSession } from "../../host/parent-session.ts";
import type { Parent } from "../parent.ts";
import { followForcedPrompt } from "./forced-prompt.ts";
import { type LentHook, namedExtensions } from "./lenders.ts";

/** Calls one of the parent's handlers with the child's context. */
type Call = <Result>(event: object) => Promise<Result | undefined>;

/**
 * Call it after the child's own hooks are registered. Throws if the hooks cannot be lent.
 * If one fails, the child is aborted, and `onFailure` must see that it is not started again.
 */
export function borrowHooks(child: ExtensionAPI, parent: Parent, onFailure: (reason: string) => void): void {
	const session = parentSession(parent.pi);
	const forced = parent.promptOptions()?.forceSystemPrompt;
	const lenders = namedExtensions(parent.pi, parent.routing.config.exemptExtensions).filter(
		({ isExempt }) => !isExempt,
	);
	let hasFailed = false;

	/** Gives `use` each handler in turn. Resolves to whether what they were given may be sent. */
	async function lend(hook: LentHook, ctx: ExtensionContext, use: (call: Call) => Promise<void>): Promise<boolean> {
		for (const { name, handlers } of lenders) {
			for (const handler of [...(handlers.get(hook) ?? [])]) {
				if (hasFailed) return false;
				try {
					await use((async (event) => handler(event, ctx)) as Call);
				} catch (error) {
					fail(ctx, `the ${hook} hook of ${name} could not be applied: ${messageOf(error)}. ${remedy(name)}`);
				}
			}
		}
		return !hasFailed;
	}

	/** Pi would only report a handler's error, and then send the request unmasked. */
	function fail(ctx: ExtensionContext, reason: string): void {
		hasFailed = true;
		onFailure(reason);
		ctx.abort();
	}

	async function edited(type: LentHook, given: AgentMessage[], ctx: ExtensionContext): Promise<AgentMessage[]> {
		let messages = given;
		const maySend = await lend(type, ctx, async (call) => {
			messages = await applyContextHook((messages) => call({ type, messages }), messages);
		});
		return maySend ? messages : messages.filter(({ role }) => role === "system");
	}

	child.on("context", async ({ type, messages }, ctx) => ({ messages: await edited(type, messages, ctx) }));
	child.on("context_with_system", async ({ type, messages }, ctx) => ({ messages: await edited(type, messages, ctx) }));

	child.on("message_end", async (event, ctx) => {
		let { message } = event;
		// A handler that reacts to a reply would act on the parent, since its `pi` is the parent's.
		if (message.role === "assistant") return undefined;
		await lend(event.type, ctx, async (call) => {
			message = (await call<{ message?: AgentMessage }>({ ...event, message }))?.message ?? message;
		});
		return message === event.message ? undefined : { message };
	});

	child.on("before_provider_request", async (event, ctx) => {
		let { payload } = event;
		const maySend = await lend(event.type, ctx, async (call) => {
			payload = (await call({ ...event, payload })) ?? payload;
		});
		return maySend ? payload : {};
	});

	child.on("before_provider_headers", async (event, ctx) => {
		await lend(event.type, ctx, async (call) => void (await call(event)));
	});

	child.on("session_before_compact", async (event, ctx) => {
		// Pi would write the summary from messages that no context hook has seen.
		for (const part of ["messagesToSummarize", "turnPrefixMessages"] as const) {
			if (event.preparation[part].length === 0) continue;
			const messages = await edited("context", structuredClone(event.preparation[part]), ctx);
			event.preparation[part] = await edited("context_with_system", messages, ctx);
		}
		let result: SessionBeforeCompactResult | undefined;
		const maySend = await lend(event.type, ctx, async (call) => {
			if (!result?.cancel) result = (await call<SessionBeforeCompactResult>(event)) ?? result;
		});
		// A summary that ends at an entry which the child does not have is of the parent's conversation.
		const isForeign = result?.compaction && !ctx.sessionManager.getEntry(result.compaction.firstKeptEntryId);
		return maySend ? (isForeign ? { cancel: result?.cancel } : result) : { cancel: true };
	});

	if (forced === undefined) return;
	// The transcript keeps the prompt as Pi made it.
	const made = getCurrentSystemPrompt(session.messages.filter((message) => message.role === "system"));
	child.on("before_agent_start", ({ systemPromptOptions }) => followForcedPrompt(systemPromptOptions, made, forced));
}

function remedy(name: string): string {
	return `To run children without it, add "${name}" to exemptExtensions in model-routing.json`;
}
