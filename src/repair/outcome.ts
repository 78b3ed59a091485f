// What the repairs make of one reply, and how often each may ask the model to go on.
import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { Note } from "../ui/notes.ts";

/**
 * The nudges sent since the user's last message. `loop` counts them all; the others count those
 * since a call last ran.
 */
export type NudgeCounts = Partial<Record<"loop" | "leaked-call" | "stall" | "output-limit" | "repeat", number>>;

/** An instruction that the model reads. The user sees `note` in its place. */
export interface Nudge {
	kind: keyof NudgeCounts;
	note: string;
	instruction: string;
}

export interface Outcome {
	reply: AssistantMessage;
	notes: Note[];
	nudge?: Nudge;
}
