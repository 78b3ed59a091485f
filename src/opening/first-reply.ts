import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { hasToolCall } from "../branch/entries.ts";
import { lazy } from "../lazy.ts";
import { addNote } from "../ui/notes.ts";

export const loadHold = lazy(() => import("./hold.ts"));

const STATE_DID_NOT_LAST =
	"[Each command runs in a new shell: this change of directory or environment did not last beyond it.]";

/** Guards the reply to a minimal request, for that one turn. */
export function watchFirstReply(pi: ExtensionAPI, hidInstructions: boolean): void {
	const subscriptions = [
		pi.on("tool_call", async (call, ctx) => {
			if (call.parentToolCallId) return undefined;
			const reason = (await loadHold()).holdReason(call, ctx.cwd, hidInstructions);
			return reason ? { block: true, reason } : undefined;
		}),

		pi.on("tool_result", async ({ toolName, parentToolCallId, input, content, structuredContent }) => {
			if (toolName !== "bash" || parentToolCallId) return undefined;
			if (!(await loadHold()).changesShellState(String(input.command))) return undefined;
			return { content: [...content, { type: "text", text: STATE_DID_NOT_LAST }], structuredContent };
		}),

		pi.on("turn_end", ({ message, messageEntryId, entries, outcome }, ctx) => {
			for (const unsubscribe of subscriptions) unsubscribe();
			if (!hidInstructions || outcome !== "completed" || message.role !== "assistant" || hasToolCall(message)) {
				return undefined;
			}
			addNote(pi, ctx, {
				kind: "asked-again",
				text: "that answer had not seen your instructions, so it is asked again",
			});
			return {
				entries: [...entries, { type: "context_edit", targetId: messageEntryId, replacement: null }],
				continue: true,
			};
		}),
	];
}
