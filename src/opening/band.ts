import { contentText } from "@earendil-works/pi-ai";
import { type Branch, lastStored } from "../branch/entries.ts";
import { isUserTask, type UserEntry } from "../branch/user-input.ts";
import { classify } from "../task/classify.ts";
import type { Band, Complexity, Task } from "../task/types.ts";

export const CONTROL_ENTRY = "tiller-band";

/** What the user chose in `/router`. */
type Control = "auto" | "spec" | "react";

export interface BandState {
	control: Control;
	/** Absent while the control is auto and there has been no task. */
	band?: Band;
	complexity?: Complexity;
}

const classified = new WeakMap<UserEntry, Task>();

export function taskOf(entry: UserEntry): Task {
	const task = classified.get(entry) ?? classify(contentText(entry.message.content));
	classified.set(entry, task);
	return task;
}

export function bandOf(branch: Branch): BandState {
	const control = lastStored<{ control: Control }>(branch, CONTROL_ENTRY)?.control ?? "auto";
	const first = branch.find(isUserTask);
	const task = first && taskOf(first);
	return { control, band: control === "auto" ? task?.band : control, complexity: task?.complexity };
}
