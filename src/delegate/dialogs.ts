import { addAbortListener } from "node:events";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import pLimit from "p-limit";
import { oneLine } from "../ui/say.ts";

const WIDGET = "tiller-asking";

/** How long a tool that never reports progress is taken to be at the gates, unless a dialog is open. */
const GATE_GRACE_MS = 1000;

interface Turn {
	/** Shown above any dialog that opens during the turn. */
	asker?: string;
	/** Whether `work` will end soon after its dialogs or call `passed`. Otherwise the turn ends after a grace period. */
	signalsProgress: boolean;
	/** Ends the caller's wait for its turn or for an answer. Work that is past its dialogs is awaited. */
	signal: AbortSignal;
}

/**
 * Runs `work`, which may open dialogs, when no other such work can. `work` calls `passed` once it can ask no more.
 * Pi stacks dialogs and gives the focus to the newest, so a yes could otherwise land on another child's question.
 */
export type TakeTurn = <Result>(
	ctx: ExtensionContext,
	turn: Turn,
	work: (passed: () => void) => Promise<Result>,
) => Promise<Result>;

export function dialogTurns(pi: ExtensionAPI): TakeTurn {
	const oneAtATime = pLimit(1);
	let current: (Turn & { giveUp(): void }) | undefined;
	let dialogIsOpen = false;

	pi.on("ui_prompt_start", (_event, ctx) => {
		dialogIsOpen = true;
		if (current?.asker) ctx.ui.setWidget(WIDGET, [oneLine(`This question is about subagent ${current.asker}`)]);
		if (current?.signal.aborted) current.giveUp();
	});
	pi.on("ui_prompt_end", (_event, ctx) => {
		dialogIsOpen = false;
		ctx.ui.setWidget(WIDGET, undefined);
	});

	return (ctx, turn, work) => {
		if (!ctx.hasUI) return work(() => {});
		return new Promise((resolve, reject) => {
			const giveUp = () => reject(turn.signal.reason);
			let isQueued = true;
			// Another extension's dialog cannot be closed, so it keeps the turn until the user has answered.
			const listener = addAbortListener(turn.signal, () => {
				if (isQueued || (dialogIsOpen && current?.giveUp === giveUp)) giveUp();
			});
			void oneAtATime(async () => {
				isQueued = false;
				if (turn.signal.aborted) return giveUp();
				current = { ...turn, giveUp };
				const { promise: over, resolve: passed } = Promise.withResolvers<void>();
				const grace = turn.signalsProgress ? undefined : setInterval(() => dialogIsOpen || passed(), GATE_GRACE_MS);
				work(passed).then(resolve, reject).finally(passed);
				await over;
				clearInterval(grace);
				current = undefined;
			}).finally(() => listener[Symbol.dispose]());
		});
	};
}
