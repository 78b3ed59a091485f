import { contentText, type ImageContent, type TextContent } from "@earendil-works/pi-ai";
import type { Branch } from "../branch/entries.ts";
import { originAt } from "../branch/user-input.ts";
import type { Role } from "../config/routing.ts";
import { classify } from "../task/classify.ts";
import { isNewTask } from "../task/follow-up.ts";
import { type Assignment, pinnedRole } from "./route-state.ts";

export interface UserInput {
	id?: string;
	text: string;
	hasImage: boolean;
	/** False for steering, and for what an extension sent. */
	mayBeTask: boolean;
}

/** The role for the next request. `isNew` when the model is chosen afresh; otherwise it stays where it is. */
export function assign(
	input: UserInput | undefined,
	current: Assignment | undefined,
	pin: Role | undefined,
): Assignment & { isNew: boolean } {
	const unread = input && (!current || input.id === undefined || input.id !== current.messageId) ? input : undefined;
	const startsTask = unread !== undefined && (unread.hasImage || (unread.mayBeTask && isNewTask(unread.text)));
	const pinChanged = current !== undefined && (pin ? pin !== current.role || !current.pinned : current.pinned);
	if (current && !startsTask && !pinChanged) return { ...current, messageId: input?.id, isNew: false };

	const hasImage = startsTask || !current ? (input?.hasImage ?? false) : current.hasImage;
	const common = { messageId: input?.id, hasImage, pinned: pin !== undefined, isNew: true };
	if (pin) return { ...common, role: pin, why: "pinned with /tiller pin" };
	if (hasImage) return { ...common, role: "vision", why: "the task has an image" };
	const { work, cues } = classify(input?.text ?? "");
	return { ...common, role: work, why: cues.join(", ") || "no cue for another role" };
}

/** `assign` for the branch's newest user message. An image that a tool returned since then needs eyes too. */
export function assignBranch(branch: Branch, current: Assignment | undefined): Assignment & { isNew: boolean } {
	const index = branch.findLastIndex((entry) => entry.type === "message" && entry.message.role === "user");
	const entry = branch[index];
	const input =
		entry?.type === "message" && entry.message.role === "user"
			? {
					id: entry.id,
					text: contentText(entry.message.content),
					hasImage: holdsImage(entry.message.content),
					mayBeTask: originAt(branch, index) === undefined,
				}
			: undefined;
	const assignment = assign(input, current, pinnedRole(branch));
	const toolShowedImage = branch
		.slice(index + 1)
		.some(
			(later) => later.type === "message" && later.message.role === "toolResult" && holdsImage(later.message.content),
		);
	return { ...assignment, hasImage: assignment.hasImage || toolShowedImage };
}

function holdsImage(content: string | (TextContent | ImageContent)[]): boolean {
	return typeof content !== "string" && content.some(({ type }) => type === "image");
}
