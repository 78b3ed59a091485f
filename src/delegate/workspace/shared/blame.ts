// Decides whether a change that was seen during a child's command is that child's.
import { lstatSync } from "node:fs";
import { isWithin } from "../../../host/paths.ts";
import type { Effects } from "../activities.ts";

export type Blame = "mine" | "unsure" | "theirs";

/** A command, and everything else that could have changed files while it ran. */
export interface Circumstances {
	mine: Effects;
	others: Effects[];
	/** Until when the user may have been changing files. */
	userActiveUntil?: number;
}

function couldChange({ targets, isComplete }: Effects, path: string): boolean {
	return !isComplete || targets.some((target) => isWithin(target, path));
}

export function blameForFile(path: string, { mine, others, userActiveUntil }: Circumstances): Blame {
	if (mine.targets.includes(path)) return "mine";
	if (!couldChange(mine, path) || others.some(({ targets }) => targets.includes(path))) return "theirs";
	const couldBeUser = userActiveUntil !== undefined && changedAt(path) <= userActiveUntil;
	return couldBeUser || others.some((other) => couldChange(other, path)) ? "unsure" : "mine";
}

/** For a change to HEAD, a branch, the stash or the index. */
export function blameForRepository({ mine, others, userActiveUntil }: Circumstances): Blame {
	if (mine.isComplete) return "theirs";
	return userActiveUntil !== undefined || others.some(({ isComplete }) => !isComplete) ? "unsure" : "mine";
}

function changedAt(path: string): number {
	try {
		return lstatSync(path).ctimeMs;
	} catch {
		return 0;
	}
}
