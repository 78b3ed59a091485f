// Works out from the branch alone which prompt and tools the next request should use.
import { authorOf, hasToolCall, isRealReply, lastStored } from "../branch/entries.ts";
import { type History, oldestEntry, walkBack } from "../branch/history.ts";
import type { ModelId } from "../config/model-ref.ts";
import type { OptimizerConfig } from "../config/optimizer.ts";
import { isUserTask } from "../host/inbox.ts";

/** The prompt and tools of a request to a matching model. `full` is all of Pi's. */
export type Surface = "minimal" | "always-minimal" | "core" | "full";

/** Records whether a branch is being run as always-minimal, which its messages cannot tell. */
export const ALWAYS_MINIMAL_ENTRY = "tiller-always-minimal";

export const firstReply = oldestEntry(isRealReply);

export function staysMinimal(history: History): boolean {
	return lastStored<{ held: boolean }>(history, ALWAYS_MINIMAL_ENTRY)?.held === true;
}

interface OpeningRules {
	opening: OptimizerConfig["opening"];
	matches(model: ModelId): boolean;
	/** False when a router chose the model. */
	pickedByHand: boolean;
}

/** If the first request fails or is aborted, the next one is an opening too. */
export function surfaceOf(history: History, rules: OpeningRules): Surface {
	const first = firstReply(history);
	switch (rules.opening) {
		case "minimal":
			return first ? "full" : "minimal";
		case "always-minimal":
			return !first || (rules.matches(authorOf(first.message)) && staysMinimal(history)) ? "always-minimal" : "full";
		case "core":
			return isCoreOpen(history, rules) ? "core" : "full";
		case "off":
			return "full";
	}
}

/** Core lasts from the start, or from a switch by hand, until the first call or the second task. */
function isCoreOpen(history: History, { matches, pickedByHand }: OpeningRules): boolean {
	let hasLaterTask = false;
	for (const entry of walkBack(history)) {
		if (isUserTask(entry, history)) hasLaterTask = true;
		if (!isRealReply(entry)) continue;
		if (!matches(authorOf(entry.message))) return pickedByHand;
		if (hasLaterTask || hasToolCall(entry.message)) return false;
	}
	return true;
}
