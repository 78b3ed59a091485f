import { authorOf, type Branch, hasToolCall, isRealReply, lastStored } from "../branch/entries.ts";
import { isUserTask } from "../branch/user-input.ts";
import type { ModelId } from "../config/model-ref.ts";
import type { OptimizerConfig } from "../config/optimizer.ts";

/** What a request to a matching model shows of Pi. */
export type Surface = "minimal" | "always-minimal" | "core" | "full";

/** Records whether a branch is being run as always-minimal, which its messages cannot tell. */
export const ALWAYS_MINIMAL_ENTRY = "tiller-always-minimal";

export function isHeldMinimal(branch: Branch): boolean {
	return lastStored<{ held: boolean }>(branch, ALWAYS_MINIMAL_ENTRY)?.held === true;
}

export interface OpeningRules {
	opening: OptimizerConfig["opening"];
	matches(model: ModelId): boolean;
	/** False when a router chose the model. */
	pickedByHand: boolean;
}

/** The surface that the branch has earned, before asking whether the session's prompt and tools allow it. */
export function surfaceOf(branch: Branch, rules: OpeningRules): Surface {
	const first = branch.find(isRealReply);
	switch (rules.opening) {
		case "minimal":
			return first ? "full" : "minimal";
		case "always-minimal":
			return !first || (rules.matches(authorOf(first.message)) && isHeldMinimal(branch)) ? "always-minimal" : "full";
		case "core":
			return isCoreOpen(branch, rules) ? "core" : "full";
		case "off":
			return "full";
	}
}

/** Core lasts from the start, or from a switch by hand, until the first tool call or the second task. */
function isCoreOpen(branch: Branch, { matches, pickedByHand }: OpeningRules): boolean {
	const foreign = branch.findLastIndex((entry) => isRealReply(entry) && !matches(authorOf(entry.message)));
	if (foreign >= 0 && !pickedByHand) return false;
	const own = branch.slice(foreign + 1);
	const answered = own.findIndex(isRealReply);
	if (answered < 0) return true;
	return (
		own.findLastIndex(isUserTask) < answered && !own.some((entry) => isRealReply(entry) && hasToolCall(entry.message))
	);
}
