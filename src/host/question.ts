// A child's dialog in the terminal. It takes the keyboard without warning, so keys that the user
// meant for the editor are held back from it, and are typed into the editor once it has closed.
import type { ExtensionUIContext, UIPromptKind } from "@earendil-works/pi-coding-agent";
import {
	type Component,
	decodePrintableKey,
	isKeyRelease,
	matchesKey,
	parseKey,
	wrapTextWithAnsi,
} from "@earendil-works/pi-tui";
import { focusOf } from "./focus.ts";

export const LABEL_WIDGET = "tiller-asking";

/** A pause this long means that the user has stopped typing and seen the dialog. */
const PAUSE_MS = 1000;
const ESCAPE = "\x1b";
const PASTE = "\x1b[200~";
const HELD = "Your typing is kept for the editor. Pause for a second to answer.";

export interface Questions {
	/** Guards the dialog that has just opened. Returns a function that cancels it. */
	opened(kind: UIPromptKind, label: string | undefined): () => void;
	closed(): void;
}

interface Question {
	takesText: boolean;
	openedAt: number;
	/** Whether keys have been held back from it. */
	isHolding: boolean;
	/** Whether another dialog has the keyboard. */
	isCovered: boolean;
}

export function guardQuestions(ui: ExtensionUIContext): Questions {
	const focus = focusOf(ui);
	const typed: string[] = [];
	let question: Question | undefined;
	/** When the last key was pressed that did not go to a child's dialog. */
	let typedAt = -Infinity;
	const isRecent = (time: number) => performance.now() - time < PAUSE_MS;

	ui.onTerminalInput((key) => {
		const isText = /^\P{Cc}/u.test(key) || key.startsWith(PASTE) || decodePrintableKey(key) !== undefined;
		// The rest is the mouse and the terminal's own replies.
		if (isKeyRelease(key) || !(isText || parseKey(key))) return undefined;
		if (question && !isRecent(typedAt)) {
			// A list has no use for text, apart from j and k, and nobody answers before they have read.
			const isListKey = matchesKey(key, "j") || matchesKey(key, "k");
			const mayBeAnswer = question.takesText || question.isCovered || isListKey;
			const startsTyping = isText && (isRecent(question.openedAt) || !mayBeAnswer);
			if (!startsTyping) return undefined;
		}
		typedAt = performance.now();
		if (!question) return undefined;
		if (isText || matchesKey(key, "backspace")) typed.push(key);
		question.isHolding = true;
		focus.redraw();
		return { consume: true };
	});

	return {
		opened(kind, label) {
			if (isRecent(typedAt) || ui.getEditorText() !== "") typedAt = performance.now();
			const takesText = kind !== "select" && kind !== "confirm";
			const own: Question = { takesText, openedAt: performance.now(), isHolding: false, isCovered: false };
			question = own;
			// A custom dialog gets the focus a moment after it is announced, so each frame looks for it.
			let dialog: Component | undefined;
			let mustCancel = false;
			ui.setWidget(LABEL_WIDGET, (_tui, theme) => ({
				render(width) {
					dialog ??= focus.dialog();
					if (dialog && mustCancel) {
						mustCancel = false;
						setImmediate(() => focus.press(dialog, [ESCAPE]));
					}
					const isOnTop = dialog === focus.dialog();
					// The parent's own dialog has covered it or left, so the next key was meant for the other.
					if (own.isCovered === isOnTop) typedAt = performance.now();
					own.isCovered = !isOnTop;
					const lines = [isOnTop && label && theme.fg("accent", label), own.isHolding && theme.fg("warning", HELD)];
					return lines.flatMap((line) => (line ? wrapTextWithAnsi(line, width - 2) : [])).map((row) => ` ${row}`);
				},
				invalidate() {},
			}));
			return () => {
				mustCancel = true;
				focus.redraw();
			};
		},
		closed() {
			question = undefined;
			// By then the editor or the viewer has the keyboard again, unless another question has.
			setImmediate(() => question || focus.press(focus.component(), typed.splice(0)));
		},
	};
}
