// The `weak` band's reminder. It is never saved, so each request puts all the earlier reminders
// back where they stood. Otherwise the request would not extend the last one, and miss the cache.
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { classifyOnce } from "./band.ts";
import { guidanceFor } from "./wording.ts";

/**
 * Adds a reminder after each user message that a matching model answers under Pi's prompt.
 * The task that `openingReply` answered had none, so its reminder follows that reply's results.
 */
export function withGuidance(
	messages: AgentMessage[],
	openingReply: AssistantMessage | undefined,
	isByMatchingModel: (reply: AssistantMessage) => boolean,
): AgentMessage[] {
	const liftsAt = messages.findIndex(
		({ role, timestamp }) => role === "assistant" && timestamp === openingReply?.timestamp,
	);
	const replies = messages.filter((message) => message.role === "assistant");
	let repliesPassed = 0;
	let task: AgentMessage | undefined;
	return messages.flatMap((message, index): AgentMessage | AgentMessage[] => {
		if (message.role === "assistant") repliesPassed++;
		if (message.role === "user") task = message;
		const endsResults = message.role === "toolResult" && messages[index + 1]?.role !== "toolResult";
		const endsOpening = endsResults && replies[repliesPassed - 1] === messages[liftsAt];
		const isGuided = endsOpening || (message === task && index > liftsAt);
		const answer = replies[repliesPassed];
		if (!isGuided || task?.role !== "user" || (answer && !isByMatchingModel(answer))) return message;
		const content = guidanceFor(classifyOnce(task).complexity);
		return [message, { role: "custom", customType: "tiller-guidance", content, display: false, timestamp: 0 }];
	});
}
