import type { AssistantMessage, Tool } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { hasToolCall } from "../branch/entries.ts";
import { lazy } from "../lazy.ts";
import { addNote } from "../ui/notes.ts";
import type { Task } from "./task.ts";

const loadArguments = lazy(() => import("./arguments.ts"));
const loadLeaks = lazy(() => import("./leaks/recover.ts"));
const loadStalls = lazy(() => import("./stalls.ts"));
const loadNudges = lazy(() => import("./nudges.ts"));

/** The terminal keeps drawing a call from the arguments object it was streamed into, so that one is rewritten too. */
function redrawCalls(streamed: AssistantMessage, mended: AssistantMessage): void {
	for (const [index, block] of streamed.content.entries()) {
		const twin = mended.content[index];
		if (block === twin || block.type !== "toolCall" || twin?.type !== "toolCall") continue;
		for (const field of Object.keys(block.arguments)) delete block.arguments[field];
		Object.assign(block.arguments, twin.arguments);
	}
}

/** Repairs a finished reply before it is stored and its calls run. Undefined leaves the reply as it is. */
export async function repairReply(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	task: Task,
	original: AssistantMessage,
	{ tools, mayLeak }: { tools: Tool[]; mayLeak: boolean },
): Promise<AssistantMessage | undefined> {
	const mended = hasToolCall(original) ? (await loadArguments()).mendCalls(original, tools) : undefined;
	for (const text of mended?.notes ?? []) addNote(pi, ctx, { kind: "arguments", text });
	let reply = mended?.reply ?? original;
	if (reply !== original) redrawCalls(original, reply);

	const recovery = mayLeak ? (await loadLeaks()).recoverCalls(reply, tools) : undefined;
	if (recovery) {
		const { recovered, failure } = recovery;
		const note = (text: string) => addNote(pi, ctx, { kind: "leaked-call", text });
		reply = recovery.reply;
		if (recovered.length > 0) note(`recovered a call written as text: ${recovered.join(", ")}`);
		else if (!failure) note("removed stray call markup from the reply");
		if (failure && !(await loadNudges()).askToResend(pi, task, failure)) {
			note(`a call written as text could not run (${failure}); the model is not asked again`);
		}
	}

	const stall =
		hasToolCall(reply) || recovery?.failure ? undefined : (await loadStalls()).stallOf(reply, tools.length > 0);
	if (stall) (await loadNudges()).continueStall(pi, task, stall);
	return reply === original ? undefined : reply;
}
