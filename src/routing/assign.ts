import { contentText, type ImageContent, type TextContent } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Branch } from "../branch/entries.ts";
import { isUserEntry, originAt, type UserEntry } from "../branch/user-input.ts";
import type { RoutingConfig } from "../config/routing.ts";
import { classify } from "../task/classify.ts";
import { isNewTask } from "../task/follow-up.ts";
import { type Assignment, pinnedRole, routeStateOf } from "./route-state.ts";

interface Task {
	messageId?: string;
	text: string;
	hasImage: boolean;
}

/** `isNew` when the model is chosen afresh; otherwise it stays where it is. */
export type NextAssignment = Assignment & { isNew: boolean };

/**
 * The role for the branch's next request. The last message that began a task decides, also one that was sent under a
 * pin or to a model picked by hand. An image that a tool has returned since then needs eyes too.
 */
export function assignBranch(branch: Branch): NextAssignment {
	const known = routeStateOf(branch)?.messageId;
	const entry =
		branch.findLast(
			(entry, index): entry is UserEntry =>
				isUserEntry(entry) && (entry.id === known || beginsTask(entry, index, branch)),
		) ?? branch.find(isUserEntry);
	const content = entry?.message.content ?? "";
	const assignment = assign(
		{ messageId: entry?.id, text: contentText(content), hasImage: holdsImage(content) },
		branch,
	);
	const toolShowedImage = branch
		.slice(entry ? branch.lastIndexOf(entry) : 0)
		.some(
			(later) => later.type === "message" && later.message.role === "toolResult" && holdsImage(later.message.content),
		);
	return { ...assignment, hasImage: assignment.hasImage || toolShowedImage };
}

/** The role that this text would get as the branch's next message. */
export function assignText(text: string, branch: Branch): NextAssignment {
	return isNewTask(text) || !branch.some(isUserEntry)
		? assign({ text, hasImage: false }, branch)
		: assignBranch(branch);
}

function assign({ messageId, text, hasImage }: Task, branch: Branch): NextAssignment {
	const [current, pin] = [routeStateOf(branch), pinnedRole(branch)];
	const isSameTask = current !== undefined && messageId !== undefined && messageId === current.messageId;
	if (isSameTask && pin === (current.pinned ? current.role : undefined)) return { ...current, isNew: false };

	const common = { messageId, hasImage, pinned: pin !== undefined, isNew: true };
	if (pin) return { ...common, role: pin, why: "pinned with /tiller pin" };
	if (hasImage) return { ...common, role: "vision", why: "the task has an image" };
	const { work, cues } = classify(text);
	return { ...common, role: work, why: cues.join(", ") || "no cue for another role" };
}

/** Steering, follow-ups and what an extension sent belong to the task before them, unless they bring an image. */
function beginsTask({ message: { content } }: UserEntry, index: number, branch: Branch): boolean {
	return holdsImage(content) || (originAt(branch, index) === undefined && isNewTask(contentText(content)));
}

function holdsImage(content: string | (TextContent | ImageContent)[]): boolean {
	return typeof content !== "string" && content.some(({ type }) => type === "image");
}

/** The role for the request that Pi is about to send. May ask the decision model. */
export async function assignRequest(
	_pi: ExtensionAPI,
	ctx: ExtensionContext,
	config: RoutingConfig,
	_signal?: AbortSignal,
): Promise<NextAssignment> {
	return assignByRules(ctx, config);
}

/** The role for the branch's next request, or for `text` as its next message. Calls no model. */
export function assignByRules(ctx: ExtensionContext, _config: RoutingConfig, text?: string): NextAssignment {
	const branch = ctx.sessionManager.getBranch();
	return text === undefined ? assignBranch(branch) : assignText(text, branch);
}
