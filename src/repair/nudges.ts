import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { addNote, type Note } from "../ui/notes.ts";
import type { Stall } from "./stalls.ts";
import type { Task } from "./task.ts";

const MOST_RESENDS = 2;

const STALLS: Record<Stall, { what: string; instruction: string }> = {
	empty: {
		what: "the reply was empty",
		instruction: "Your last reply was empty. Continue: make the next tool call, or give your final answer.",
	},
	"only-thinking": {
		what: "the reply had only reasoning",
		instruction: "Your last reply had only reasoning. Continue: make the next tool call, or give your final answer.",
	},
	announced: {
		what: "the reply announced a step and stopped",
		instruction: "You announced a step but made no tool call. Continue with that step now.",
	},
};

/** A message that the model reads and the user doesn't: the user gets a note instead. */
export const hiddenMessage = (content: string) => ({ customType: "tiller-repair", content, display: false });

/**
 * Gives the model an instruction when the current turn ends. Pi rebuilds the context for every `turn_end` handler,
 * so this one exists for that turn only. `onSent` isn't called if another handler has dropped the reply.
 */
function nudge(pi: ExtensionAPI, note: Note, instruction: string, onSent?: () => void): void {
	const unsubscribe = pi.on("turn_end", (turn, ctx) => {
		unsubscribe();
		const isDropped = turn.entries.some(
			(entry) => entry.type === "context_edit" && entry.targetId === turn.messageEntryId,
		);
		if (isDropped || turn.outcome !== "completed" || ctx.signal?.aborted) return undefined;
		addNote(pi, ctx, note);
		onSent?.();
		return {
			entries: [...turn.entries, { type: "custom_message", ...hiddenMessage(instruction) }],
			// Tool results bring the next request anyway, unless a tool has asked to end the run.
			continue: turn.continue || turn.toolResults.length === 0,
		};
	});
}

export function continueStall(pi: ExtensionAPI, task: Task, stall: Stall): void {
	if (task.continued) return;
	const { what, instruction } = STALLS[stall];
	nudge(pi, { kind: "stall", text: `${what}, so the model was told to continue` }, instruction, () => {
		task.continued = true;
	});
}

/** False when the model has been asked often enough. */
export function askToResend(pi: ExtensionAPI, task: Task, reason: string): boolean {
	if (task.resends >= MOST_RESENDS) return false;
	const note = {
		kind: "leaked-call",
		text: `a call written as text could not run (${reason}), so it was asked for again`,
	};
	const instruction = `You wrote a tool call as text, and it did not run: ${reason}. Send it again as a real tool call.`;
	nudge(pi, note, instruction, () => task.resends++);
	return true;
}

export function noteRepeats(pi: ExtensionAPI, tool: string, times: number): void {
	nudge(
		pi,
		{ kind: "repeat", text: `the same ${tool} call gave the same result ${times} times, and the model was told so` },
		`You have made the same ${tool} call ${times} times in a row and got the same result each time. Use that result, or try something different.`,
	);
}
