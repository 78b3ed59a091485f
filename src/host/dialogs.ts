// Lets children through the user's permission gates one at a time.
//
// Pi stacks dialogs and gives the keyboard to the newest, so a yes could land on the wrong
// question. A child's call therefore waits while another is at the gates or any dialog is open.
//
// Pi does not say who opened a dialog. It does announce one in the async context of the call that
// opened it, which names the child. Without that context a dialog has no label, and is taken to be
// for the child that is at the gates.
//
// A stopped child's dialog is closed, since a gate with a queue of its own would ask nobody else.
// The terminal gets an Escape. Elsewhere we add a signal, through the `ctx.ui` that extensions share.
import { AsyncLocalStorage } from "node:async_hooks";
import { addAbortListener } from "node:events";
import type {
	ExtensionAPI,
	ExtensionContext,
	ExtensionUIContext,
	ExtensionUIDialogOptions,
} from "@earendil-works/pi-coding-agent";
import pLimit from "p-limit";
import { oneLine } from "../ui/say.ts";
import { guardQuestions, LABEL_WIDGET, type Questions } from "./question.ts";

/** How long a tool that never reports progress is taken to be at the gates, if no dialog is open. */
const GATE_GRACE_MS = 1000;

interface Turn {
	/** Shown above any dialog that the work opens. */
	asker?: string;
	/** Whether `work` ends or calls `passed` soon after its dialogs. If not, a grace period ends the turn. */
	signalsProgress: boolean;
	/** Ends the caller's wait for its turn or for an answer. Work that is past its dialogs is awaited. */
	signal: AbortSignal;
}

/** Runs `work`, which may open dialogs, when no other can. `work` calls `passed` once it can ask no more. */
export type TakeTurn = <Result>(
	ctx: ExtensionContext,
	turn: Turn,
	work: (passed: () => void) => Promise<Result>,
) => Promise<Result>;

interface Caller extends Turn {
	/** Stops waiting for the work, and lets the next caller go. */
	giveUp(): void;
	isOver?: boolean;
}

interface Dialog {
	/** The child whose work opened it. */
	caller?: Caller;
	/** The child was only at the gates at the time, as when a gate asks from a queue of its own. */
	isGuess: boolean;
	/** Only the terminal can cancel another extension's dialog. */
	cancel?(): void;
	/** Resolved once it has closed or its child has stopped. */
	settled: PromiseWithResolvers<void>;
}

export function dialogTurns(pi: ExtensionAPI): TakeTurn {
	const oneAtATime = pLimit(1);
	const callers = new AsyncLocalStorage<Caller>();
	let atTheGates: Caller | undefined;
	let dialog: Dialog | undefined;
	let questions: Questions | undefined;
	let hasBegun = false;

	/** A gate's loop can stay in the context of its first call, while it asks about later ones. */
	function callerNow(): Caller | undefined {
		const caller = callers.getStore();
		return caller?.isOver ? undefined : caller;
	}

	function begin({ mode, ui }: ExtensionContext): void {
		hasBegun = true;
		if (mode === "tui") questions = guardQuestions(ui);
		else cancelDialogsBy(ui, () => callerNow()?.signal);
	}

	function abandon({ caller, cancel, settled }: Dialog): void {
		cancel?.();
		settled.resolve();
		caller?.giveUp();
	}

	pi.on("ui_prompt_start", ({ kind }, ctx) => {
		const known = callerNow();
		const caller = known ?? atTheGates;
		const label = known?.asker && oneLine(`This question is about subagent ${known.asker}`);
		if (label && !questions) ctx.ui.setWidget(LABEL_WIDGET, [label]);
		const cancel = caller && questions?.opened(kind, label);
		dialog = { caller, isGuess: !known, cancel, settled: Promise.withResolvers() };
		if (caller?.signal.aborted) abandon(dialog);
	});
	pi.on("ui_prompt_end", (_event, ctx) => {
		if (dialog?.caller || dialog?.cancel) ctx.ui.setWidget(LABEL_WIDGET, undefined);
		dialog?.settled.resolve();
		dialog = undefined;
		questions?.closed();
	});

	const isUserAsked = () => dialog !== undefined && !dialog.caller?.signal.aborted;

	return (ctx, turn, work) => {
		if (!ctx.hasUI) return work(() => {});
		if (!hasBegun) begin(ctx);
		return new Promise((resolve, reject) => {
			const over = Promise.withResolvers<void>();
			let stage: "queued" | "begun" | "passed" = "queued";
			const caller: Caller = {
				...turn,
				giveUp() {
					caller.isOver = true;
					reject(turn.signal.reason);
					over.resolve();
				},
			};
			const passed = () => {
				stage = "passed";
				// It got past the gates with that dialog still open, so the dialog is someone else's.
				if (dialog?.isGuess && dialog.caller === caller) dialog.caller = undefined;
				over.resolve();
			};
			const listener = addAbortListener(turn.signal, () => {
				if (dialog?.caller === caller) abandon(dialog);
				// Pi does not announce a dialog that opens over another, so the work may be in one.
				else if (stage === "queued" || (dialog && stage === "begun")) caller.giveUp();
			});
			void oneAtATime(async () => {
				while (isUserAsked() && !turn.signal.aborted) await dialog?.settled.promise;
				if (turn.signal.aborted) return;
				stage = "begun";
				atTheGates = caller;
				const endGrace = () => isUserAsked() || over.resolve();
				const grace = turn.signalsProgress ? undefined : setInterval(endGrace, GATE_GRACE_MS);
				callers
					.run(caller, work, passed)
					.then(resolve, reject)
					.finally(() => {
						caller.isOver = true;
						passed();
						listener[Symbol.dispose]();
					});
				await over.promise;
				clearInterval(grace);
				atTheGates = undefined;
			});
		});
	};
}

/** Makes each dialog that takes a signal also end with the one that `signalNow` gives as it opens. */
function cancelDialogsBy(ui: ExtensionUIContext, signalNow: () => AbortSignal | undefined): void {
	function withSignal(options: ExtensionUIDialogOptions | undefined): ExtensionUIDialogOptions | undefined {
		const signal = signalNow();
		return signal ? { ...options, signal: AbortSignal.any([signal, options?.signal ?? signal]) } : options;
	}
	const { select, confirm, input } = ui;
	ui.select = (title, choices, options) => select(title, choices, withSignal(options));
	ui.confirm = (title, message, options) => confirm(title, message, withSignal(options));
	ui.input = (title, placeholder, options) => input(title, placeholder, withSignal(options));
}
