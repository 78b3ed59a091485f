import { createCodingTools } from "@earendil-works/pi-coding-agent";
import { recoverCalls } from "../../src/repair/leaks/recover.ts";
import { repairReply } from "../../src/repair/reply.ts";

/** Pi's own read, bash, edit and write. */
export const TOOLS = createCodingTools(import.meta.dirname);

/** An assistant message from the fields of a row in leaked-calls.jsonl. */
export function replyOf({ thinking, text, calls = [] }) {
	const content = [
		...(thinking ? [{ type: "thinking", thinking, thinkingSignature: "reasoning_content" }] : []),
		...(text ? [{ type: "text", text }] : []),
		...calls.map((call, index) => ({ type: "toolCall", id: `native_${index}`, ...call })),
	];
	return { role: "assistant", api: "openai-completions", content, stopReason: calls.length > 0 ? "toolUse" : "stop" };
}

/** What is left of a turn after recovery. A turn cut off by the token limit never reaches the scanner. */
export function recover(turn, tools = TOOLS) {
	const original = replyOf(turn);
	const recovery = turn.finish === "length" ? undefined : recoverCalls(original, tools);
	const blocks = (type) => (recovery?.reply ?? original).content.filter((block) => block.type === type);
	return {
		calls: blocks("toolCall").map((call) => ({ name: call.name, arguments: call.arguments })),
		text: blocks("text")[0]?.text ?? "",
		thinking: blocks("thinking")[0]?.thinking ?? "",
		failure: recovery?.failure,
	};
}

/** The outcome of every repair of a finished turn. */
export function repair(turn, tools = TOOLS, prompt = "Fix package.json.") {
	return repairReply(replyOf(turn), { tools, prompt, nudgesSent: {} });
}
