// Runs other extensions' request hooks on what is not the parent's conversation.
//
// Handlers are chained as Pi's runner chains them, with one difference: Pi reports a handler's
// error and sends the request anyway, while these throw.
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type {
	BeforeProviderHeadersEvent,
	ExtensionContext,
	InputEventResult,
	SessionBeforeCompactEvent,
	SessionBeforeCompactResult,
} from "@earendil-works/pi-coding-agent";
import { messageOf } from "../errors.ts";
import { applyContextHook } from "./context-edits.ts";
import type { OtherExtension, RequestHook } from "./other-extensions.ts";

type Hook = RequestHook | "input";

export class HookFailure extends Error {
	readonly extension: string;

	constructor(hook: Hook, extension: string, cause: unknown) {
		super(`the ${hook} hook of ${extension} could not be applied: ${messageOf(cause)}`, { cause });
		this.extension = extension;
	}
}

/** Calls one handler with these fields in its event. */
type Call = <Result>(fields: object) => Promise<Result | undefined>;

export type RequestHooks = ReturnType<typeof requestHooks>;

/** Each method resolves to what the handlers make of its argument, or rejects with a `HookFailure`. */
export function requestHooks(extensions: OtherExtension[], ctx: ExtensionContext) {
	async function chain<Value>(type: Hook, first: Value, step: (call: Call, value: Value) => Promise<Value>) {
		let value = first;
		for (const { name, handlers } of extensions) {
			for (const handler of [...(handlers.get(type) ?? [])]) {
				try {
					value = await step((async (fields) => handler({ ...fields, type }, ctx)) as Call, value);
				} catch (error) {
					throw new HookFailure(type, name, error);
				}
			}
		}
		return value;
	}

	function context(type: "context" | "context_with_system", given: AgentMessage[]): Promise<AgentMessage[]> {
		return chain(type, given, (call, edited) => applyContextHook((messages) => call({ messages }), edited));
	}

	/** Both context hooks, for messages that have no prompt before them. */
	async function conversation(messages: AgentMessage[]): Promise<AgentMessage[]> {
		return messages.length === 0 ? [] : context("context_with_system", await context("context", messages));
	}

	return {
		context,
		conversation,
		message: (given: AgentMessage) =>
			chain("message_end", given, async (call, message) => {
				const result = await call<{ message?: AgentMessage }>({ message });
				return result?.message ?? message;
			}),
		/** What the user typed to steer a run. */
		steering: (given: string) =>
			chain("input", given, async (call, text) => {
				const result = await call<InputEventResult>({ text, source: "interactive", streamingBehavior: "steer" });
				if (result?.action === "handled") throw new Error("it keeps the message from the model");
				return result?.action === "transform" ? result.text : text;
			}),
		payload: (given: unknown) =>
			chain("before_provider_request", given, async (call, payload) => (await call({ payload })) ?? payload),
		/** Handlers change the headers in place. */
		headers: (event: BeforeProviderHeadersEvent) => chain<unknown>(event.type, undefined, (call) => call(event)),
		/** Pi writes its summary from the event's own `preparation`, which no context hook has seen. */
		async compaction(event: SessionBeforeCompactEvent): Promise<SessionBeforeCompactResult> {
			for (const part of ["messagesToSummarize", "turnPrefixMessages"] as const) {
				event.preparation[part] = await conversation(structuredClone(event.preparation[part]));
			}
			return chain<SessionBeforeCompactResult>(event.type, {}, async (call, result) =>
				result.cancel ? result : ((await call<SessionBeforeCompactResult>(event)) ?? result),
			);
		},
	};
}
