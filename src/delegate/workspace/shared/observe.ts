// Watches the user's tree while one command runs.
import { messageOf } from "../../../errors.ts";
import type { Effects } from "../activities.ts";
import type { CallEffects } from "../effects.ts";
import { loadEffects } from "../load-effects.ts";
import type { ChildContext, RunCall } from "../site.ts";
import { blameForFile, type Circumstances } from "./blame.ts";
import { stampOf } from "./content.ts";
import { filesChanged, lookAtTree, type TreeState } from "./tree-state.ts";

export interface Observation {
	before: TreeState;
	after: TreeState;
	circumstances: Circumstances;
	/** The files that the command changed, and those that it or someone else did. */
	mine: string[];
	unsure: string[];
}

export interface Observer {
	/** What others must take this command to be capable of, if not all that it is. */
	announced?: Effects;
	isUserPresent(): boolean;
	onStart?(before: TreeState): void;
	onEnd(observation: Observation): Promise<void> | void;
}

/** The command runs even when the tree cannot be watched, and the findings then say so. */
export async function observe(context: ChildContext, effects: CallEffects, observer: Observer, run: RunCall) {
	const { scope, findings, activities } = context;
	const giveUp = (error: unknown) => {
		findings.untracked = messageOf(error);
		return undefined;
	};
	const span = activities.begin({ childId: scope.spec.childId, effects: observer.announced ?? effects });

	async function begin(): Promise<TreeState> {
		const before = await lookAtTree(scope.root, scope.isRepository);
		for (const path of [...effects.targets, ...effects.named]) {
			if (!before.stamps.has(path) && !/[/\\]\.git[/\\]/.test(path)) before.stamps.set(path, stampOf(path));
		}
		observer.onStart?.(before);
		return before;
	}

	async function end(before: TreeState): Promise<void> {
		const after = await lookAtTree(scope.root, scope.isRepository);
		const paths = (await filesChanged(scope.root, before, after)).filter((path) => !scope.isHostFile(path));
		const { effectsOf } = await loadEffects();
		const circumstances = {
			mine: effects,
			others: span.overlapped.map((other) =>
				"call" in other ? effectsOf(other.call, scope.sessionCwd) : other.effects,
			),
			userActiveUntil: observer.isUserPresent() ? Number.POSITIVE_INFINITY : span.dialogClosedAt,
		};
		const { mine = [], unsure = [] } = Object.groupBy(paths, (path) => blameForFile(path, circumstances));
		await observer.onEnd({ before, after, circumstances, mine, unsure });
	}

	const before = await begin().catch(giveUp);
	try {
		return await run();
	} finally {
		if (before) await end(before).catch(giveUp);
		span.end();
	}
}
