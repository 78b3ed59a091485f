// Watches the user's tree while one command runs, and decides whose each change is.
import { existsSync, lstatSync } from "node:fs";
import { messageOf } from "../../../errors.ts";
import { isWithin } from "../../../host/paths.ts";
import { loadEffects } from "../activities.ts";
import type { Effects } from "../effects.ts";
import { repositoryAround } from "../git.ts";
import type { RunCall, SiteContext } from "../site.ts";
import { stampOf } from "./content.ts";
import { filesChanged, lookAtTree, type TreeState } from "./tree-state.ts";

/** A command, and everything else that could have changed files while it ran. */
interface Suspects {
	command: Effects;
	others: (Effects & { childId?: string })[];
	/** Until when the user may have been changing files. */
	userActiveUntil?: number;
}

export interface Observation extends Suspects {
	before: TreeState;
	after: TreeState;
	/** The files that the command changed, and those that it or someone else did. */
	mine: string[];
	unsure: string[];
}

interface Observer {
	onStart?(before: TreeState): void;
	onEnd(observation: Observation): Promise<void> | void;
}

/** The command runs even when the tree cannot be watched, and the findings then say so. */
export async function observe(context: SiteContext, command: Effects, run: RunCall, observer: Observer) {
	const { scope, findings, activities } = context;
	const { childId, isolation, inBackground } = scope.spec;
	// A command in a copy is no suspect for the changes that others find in the user's tree.
	const span = activities.begin({ childId, effects: isolation ? { ...command, isComplete: true } : command });
	const giveUp = (error: unknown) => {
		findings.untracked = messageOf(error);
		return undefined;
	};

	async function begin(): Promise<TreeState> {
		const repository = await repositoryAround(scope.parentCwd);
		const before = await lookAtTree(repository ?? scope.parentCwd, repository !== undefined);
		for (const path of [...command.targets, ...(command.named ?? [])]) {
			if (!before.stamps.has(path) && !/^\/(proc|sys)\/|[/\\]\.git[/\\]/.test(path))
				before.stamps.set(path, stampOf(path));
		}
		observer.onStart?.(before);
		return before;
	}

	async function end(before: TreeState): Promise<void> {
		const after = await lookAtTree(before.root, before.isRepository);
		const paths = (await filesChanged(before, after)).filter((path) => !scope.isHostFile(path));
		const { effectsOf } = await loadEffects();
		const others = span.overlapped.map((it) =>
			"call" in it ? effectsOf(it.call, scope.parentCwd) : { ...it.effects, childId: it.childId },
		);
		const userActiveUntil = isolation || inBackground() ? Number.POSITIVE_INFINITY : span.dialogClosedAt;
		const suspects = { command, others, userActiveUntil };
		const { mine = [], unsure = [] } = Object.groupBy(paths, (path) => blameFor(path, suspects));
		await observer.onEnd({ ...suspects, before, after, mine, unsure });
	}

	const before = await begin().catch(giveUp);
	try {
		return await run();
	} finally {
		if (before) await end(before).catch(giveUp);
		span.end();
	}
}

export function blameFor(path: string, { command, others, userActiveUntil }: Suspects): "mine" | "unsure" | "theirs" {
	const couldChange = ({ targets, isComplete }: Effects) => !isComplete || targets.some((it) => isWithin(it, path));
	if (command.targets.includes(path)) return "mine";
	if (!couldChange(command) || others.some(({ targets }) => targets.includes(path))) return "theirs";
	const changedAt = existsSync(path) ? lstatSync(path).ctimeMs : 0;
	return changedAt <= (userActiveUntil ?? -1) || others.some(couldChange) ? "unsure" : "mine";
}
