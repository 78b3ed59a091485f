// Knows who is changing files just now: children, the parent's own tools, and the user.
// A change is put down to a child's command only when nobody else could have made it.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { lazy } from "../../lazy.ts";
import { SUBAGENT_TOOL } from "../parent.ts";
import type { Effects } from "./effects.ts";
import type { ToolCall, ToolInput } from "./types.ts";

/** Apart from the rest, since the shell parser is slow to load and no first request needs it. */
export const loadEffects = lazy(() => import("./effects.ts"));

/** The parent's calls are kept as they came, and read only if a child's command overlaps them. */
type Activity = { childId?: string } & ({ effects: Effects } | { call: ToolCall });

/** An activity in progress. */
interface Span {
	activity: Activity;
	/** What others have done at any time since it began. */
	overlapped: Activity[];
	/** When a dialog last closed during it. Until then the user may have been at work. */
	dialogClosedAt?: number;
	end(): void;
}

export interface Activities {
	begin(activity: Activity): Span;
	inProgress(): Activity[];
}

export function watchActivities(pi: ExtensionAPI): Activities {
	const spans = new Set<Span>();
	const parentCalls = new Map<string, Span>();

	function begin(activity: Activity): Span {
		const span: Span = { activity, overlapped: [], end: () => void spans.delete(span) };
		for (const other of spans) {
			if (activity.childId && activity.childId === other.activity.childId) continue;
			other.overlapped.push(activity);
			span.overlapped.push(other.activity);
		}
		spans.add(span);
		return span;
	}

	// A nested call is a child's, or lies within a call of the parent's that is counted already.
	pi.on("tool_execution_start", ({ toolCallId, toolName, args, parentToolCallId }) => {
		if (parentToolCallId || toolName === SUBAGENT_TOOL) return;
		parentCalls.get(toolCallId)?.end();
		parentCalls.set(toolCallId, begin({ call: { name: toolName, input: (args ?? {}) as ToolInput } }));
	});
	pi.on("tool_execution_end", ({ toolCallId }) => {
		parentCalls.get(toolCallId)?.end();
		parentCalls.delete(toolCallId);
	});
	pi.on("user_bash", ({ command }) => begin({ call: { name: "bash", input: { command } } }).end());
	pi.on("ui_prompt_end", () => {
		for (const span of spans) span.dialogClosedAt = Date.now();
	});
	return { begin, inProgress: () => [...spans].map(({ activity }) => activity) };
}
