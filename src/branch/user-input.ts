import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import { type Branch, isUserEntry, type UserEntry } from "./entries.ts";

export { isUserEntry, type UserEntry };

/** Stands before a user message that did not come from the user as a task of its own. */
const INPUT_ENTRY = "tiller-input";

/** Pi sends a command that it does not know to the model. "/health returns 500" is a task. */
const BARE_COMMAND = /^\/[\w:-]+(?: \S{1,80})?\s*$/;

type Origin = "extension" | "steering";

/** The timestamp is the message's, since one that the user types in its place from `/tree` follows the same mark. */
interface Mark {
	origin: Origin;
	timestamp: number;
}

/** Pi stores steering and an extension's `sendUserMessage` like any typed task, so we mark them as they arrive. */
export function markInputOrigins(pi: ExtensionAPI): void {
	let starting: Origin | undefined;
	let queued: { text: string; origin?: Origin }[] = [];

	pi.on("input", ({ text, source, streamingBehavior }) => {
		const origin = source === "extension" ? "extension" : streamingBehavior === "steer" ? "steering" : undefined;
		if (!streamingBehavior) {
			starting = origin;
			queued = queued.filter((input) => input.text !== text);
			return;
		}
		// After a cut loop we queue the user's waiting messages again, and they are still the user's.
		const isRequeued = source === "extension" && queued.some((input) => input.text === text);
		if (!isRequeued) queued.push({ text, origin });
	});

	pi.on("message_start", ({ message }) => {
		if (message.role !== "user") return;
		const text = contentText(message.content);
		const delivered = queued.find((input) => input.text === text);
		const origin = starting ?? delivered?.origin;
		starting = undefined;
		queued = queued.filter((input) => input !== delivered);
		if (origin) pi.appendEntry(INPUT_ENTRY, { origin, timestamp: message.timestamp } satisfies Mark);
	});
}

/** Whether the entry at `index` is something that the user wrote. Made for `find` and its kin. */
export function isUserTask(entry: SessionEntry, index: number, branch: Branch): entry is UserEntry {
	if (!isUserEntry(entry)) return false;
	const isUnknownCommand = BARE_COMMAND.test(contentText(entry.message.content));
	return !isUnknownCommand && originAt(branch, index) !== "extension";
}

export function originAt(branch: Branch, index: number): Origin | undefined {
	// Other extensions may have stored their own entries between our mark and the message.
	for (let before = index - 1; ; before--) {
		const entry = branch[before];
		if (entry?.type !== "custom") return undefined;
		if (entry.customType !== INPUT_ENTRY) continue;
		const { origin, timestamp } = entry.data as Mark;
		const marked = branch[index];
		return marked?.type === "message" && marked.message.timestamp === timestamp ? origin : undefined;
	}
}
