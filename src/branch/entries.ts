import type { AssistantMessage, ToolCall } from "@earendil-works/pi-ai";
import type { SessionEntry, SessionMessageEntry } from "@earendil-works/pi-coding-agent";
import type { ModelId } from "../config/model-ref.ts";

export type Branch = readonly SessionEntry[];

export type ReplyEntry = SessionMessageEntry & { message: AssistantMessage };

/** A failed or aborted reply doesn't count. */
export function isRealReply(entry: SessionEntry): entry is ReplyEntry {
	if (entry.type !== "message" || entry.message.role !== "assistant") return false;
	return entry.message.stopReason !== "error" && entry.message.stopReason !== "aborted";
}

/** The model that really answered, also under a virtual model. */
export function authorOf({ provider, model }: AssistantMessage): ModelId {
	return { provider, id: model };
}

export function callsOf(reply: AssistantMessage): ToolCall[] {
	return reply.content.filter((block) => block.type === "toolCall");
}

export function hasToolCall(reply: AssistantMessage): boolean {
	return reply.content.some(({ type }) => type === "toolCall");
}

/** The data of the newest custom entry of one of our types. */
export function lastStored<Data>(branch: Branch, customType: string): Data | undefined {
	const entry = branch.findLast((entry) => entry.type === "custom" && entry.customType === customType);
	return entry?.type === "custom" ? (entry.data as Data) : undefined;
}

/** Whether the last thing that the branch records about a tool is its removal. */
export function wasTakenAway(branch: Branch, tool: string): boolean {
	const isTool = ({ name }: { name: string }) => name === tool;
	for (const entry of branch.toReversed()) {
		if (entry.type !== "message" || entry.message.role !== "system") continue;
		if (entry.message.toolsAdded?.some(isTool)) return false;
		if (entry.message.toolsRemoved?.some(isTool)) return true;
	}
	return false;
}
