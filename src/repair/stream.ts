// Passes a reply on as it streams, cuts it if it loops, and ends it in its repaired form.
import type { AssistantMessage, AssistantMessageEvent } from "@earendil-works/pi-ai";
import { givenUp } from "../branch/given-up.ts";
import { withReadableReasoning } from "../host/reasoning.ts";
import type { ModelRequest, ReplyEvents, Send } from "../host/stream.ts";
import { lazy } from "../lazy.ts";
import type { Cut, LoopWatch } from "./loops/watch.ts";
import type { Outcome } from "./outcome.ts";
import type { Setting } from "./reply.ts";

const loadLoops = lazy(() => import("./loops/watch.ts"));
const loadReplies = lazy(() => import("./reply.ts"));

/** The detector gets text in batches of this many characters, so a short reply never loads it. */
const BATCH = 256;

export interface Repairing extends Setting {
	/** False for a model outside `models`, which is only required to answer. */
	isMatching: boolean;
	onOutcome(outcome: Outcome): void;
}

export async function* repairStream(request: ModelRequest, send: Send, repairing: Repairing): ReplyEvents {
	const { isMatching, prompt } = repairing;
	const messages = request.context.messages.map(withReadableReasoning);
	const batches = { reasoning: "", answer: "" };
	let watch: LoopWatch | undefined;
	let ending: Partial<Cut> = {};

	for await (const event of send({ ...request, context: { ...request.context, messages } })) {
		if (event.type === "done") {
			ending = { reply: event.message };
			break;
		}
		yield event;
		if (!isMatching || (event.type !== "thinking_delta" && event.type !== "text_delta")) continue;
		const channel = event.type === "text_delta" ? "answer" : "reasoning";
		batches[channel] += event.delta;
		if (batches[channel].length < BATCH) continue;
		watch ??= new (await loadLoops()).LoopWatch(prompt, messages);
		ending = watch.read(channel, batches[channel], event.partial, event.contentIndex) ?? ending;
		batches[channel] = "";
		if (ending.reply) break;
	}
	if (!ending.reply) return;

	const { repairReply, requireAnswer } = await loadReplies();
	const outcome = isMatching
		? await repairReply(ending.reply, repairing, ending.channel)
		: requireAnswer(ending.reply, repairing);
	repairing.onOutcome(outcome);
	const { reply } = outcome;
	// The terminal draws a call from the stream's updates, not from the finished reply.
	if (outcome.notes.some(({ kind }) => kind === "arguments")) {
		const contentIndex = reply.content.findIndex(({ type }) => type === "toolCall");
		yield { type: "toolcall_delta", contentIndex, delta: "", partial: reply };
	}
	yield endOf(reply);
}

function endOf(reply: AssistantMessage): AssistantMessageEvent {
	const reason = reply.stopReason;
	if (reason === "error" || reason === "aborted") return { type: "error", reason, error: reply };
	return { type: "done", reason: reason === "pending" ? "stop" : reason, message: reply };
}

/** Ends a run that has run away, in place of its next request. */
export async function* refuseRunaway({ model: { api, provider, id } }: ModelRequest): ReplyEvents {
	const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
	const usage = { ...none, totalTokens: 0, cost: { ...none, total: 0 } };
	const unsent = { api, provider, model: id, usage, timestamp: Date.now() };
	yield endOf(givenUp({ ...unsent, role: "assistant", content: [], stopReason: "error" }, "runaway"));
}
