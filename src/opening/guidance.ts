// The `weak` band's reminder. It is never saved, so each request puts the earlier reminders back
// where they stood. Otherwise the request would not extend the last one, and would miss the cache.
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { UserMessage } from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { lastStored } from "../branch/entries.ts";
import type { History } from "../branch/history.ts";
import { classifyOnce } from "./band.ts";
import { guidanceFor } from "./wording.ts";

/** Names the message that the branch's first reminder followed. */
const FIRST_REMINDER_ENTRY = "tiller-first-reminder";

/** A context that holds this many needs no more, and each one costs tokens and time. */
const MAX_REMINDERS = 100;

type Place = Pick<AgentMessage, "role" | "timestamp">;

/** The first reminder ends the first lifted request. One more follows each later user message. */
export function withGuidance(pi: ExtensionAPI, history: History, messages: AgentMessage[]): AgentMessage[] {
	let place = lastStored<Place>(history, FIRST_REMINDER_ENTRY);
	const newest = messages.findLast(({ role }) => role === "user" || role === "toolResult");
	if (!place && newest) {
		place = { role: newest.role, timestamp: newest.timestamp };
		pi.appendEntry(FIRST_REMINDER_ENTRY, place);
	}
	// Once that message is compacted away, this is -1 and every message is a later one.
	const first = messages.findLastIndex(({ role, timestamp }) => role === place?.role && timestamp === place.timestamp);
	let task: UserMessage | undefined;
	let reminders = 0;
	return messages.flatMap((message, index): AgentMessage | AgentMessage[] => {
		if (message.role === "user") task = message;
		const isDue = index === first || (index > first && message === task);
		if (!task || !isDue || ++reminders > MAX_REMINDERS) return message;
		const content = guidanceFor(classifyOnce(task).complexity);
		return [message, { role: "custom", customType: "tiller-guidance", content, display: false, timestamp: 0 }];
	});
}
