// Applies another extension's context hook to messages other than the parent's conversation.
//
// The hook was written for that conversation, and may add the parent's summary or notes to
// whatever it is given. So its edits and removals count, and its additions do not.
import { isDeepStrictEqual } from "node:util";
import type { AgentMessage } from "@earendil-works/pi-agent-core";

/** Calls the extension's handler, which may return new messages or change those that it gets. */
type ContextHandler = (messages: AgentMessage[]) => Promise<unknown>;

/** Throws if the hook will not let a task be sent. */
export async function applyContextHook(handler: ContextHandler, messages: AgentMessage[]): Promise<AgentMessage[]> {
	const hook = async (given: AgentMessage[]) =>
		((await handler(given)) as { messages?: AgentMessage[] } | undefined)?.messages ?? given;
	const identities = identitiesOf(messages);
	const result = await hook([...messages]);
	const edited = new Map(identitiesOf(result).map((identity, index) => [identity, result[index]]));
	const kept = identities.map((identity) => edited.get(identity));
	const isLostTask = (message: AgentMessage, index: number) => message.role === "user" && !kept[index];
	if (!messages.some(isLostTask)) return kept.filter((message) => message !== undefined);

	// A pruner drops a message for its place and a redactor for its words. Other words tell them apart.
	const reworded = messages.map((message, index) =>
		isLostTask(message, index) ? { ...message, content: [{ type: "text" as const, text: "Go on." }] } : message,
	);
	if (isDeepStrictEqual(wordsOf(await hook(structuredClone(reworded))), wordsOf(result))) {
		return messages.flatMap((message, index) => (isLostTask(message, index) ? message : (kept[index] ?? [])));
	}
	const isRebuilt = result.length === messages.length && result.every(({ role }, at) => role === messages[at]?.role);
	if (isRebuilt) return result;
	throw new Error("it removes the task from the request");
}

/** What stays the same when a hook edits a message. Equal ones are told apart by their order. */
function identitiesOf(messages: AgentMessage[]): string[] {
	const counts = new Map<string, number>();
	return messages.map((message) => {
		const { role, timestamp } = message;
		const identity = role === "system" ? role : `${role} ${role === "toolResult" ? message.toolCallId : timestamp}`;
		const count = (counts.get(identity) ?? 0) + 1;
		counts.set(identity, count);
		return `${identity} ${count}`;
	});
}

function wordsOf(messages: AgentMessage[]): unknown[] {
	return messages.map((message) => ({ ...message, timestamp: 0 }));
}
