// The session's band: the user's choice in `/router`, or else that of the first task.
import { contentText, type UserMessage } from "@earendil-works/pi-ai";
import { lastStored } from "../branch/entries.ts";
import type { History } from "../branch/history.ts";
import { firstUserTask } from "../host/inbox.ts";
import { classify } from "../task/classify.ts";
import type { Band, Complexity } from "../task/types.ts";

export const CONTROL_ENTRY = "tiller-band";

/** What the user chose in `/router`. */
type Control = "auto" | "spec" | "react";

export interface BandState {
	control: Control;
	/** Absent while the control is auto and there has been no task. */
	band?: Band;
	complexity?: Complexity;
}

/** Pi copies the messages for each request, so they are known again by their time and length. */
const classified = new Map<string, ReturnType<typeof classify>>();

export function classifyOnce({ content, timestamp }: UserMessage): ReturnType<typeof classify> {
	const text = contentText(content);
	const key = `${timestamp} ${text.length} ${text.slice(0, 40)}`;
	const result = classified.get(key) ?? classify(text);
	classified.set(key, result);
	return result;
}

export function bandOf(history: History): BandState {
	const control = lastStored<{ control: Control }>(history, CONTROL_ENTRY)?.control ?? "auto";
	const first = firstUserTask(history);
	const task = first && classifyOnce(first.message);
	return { control, band: control === "auto" ? task?.band : control, complexity: task?.complexity };
}
