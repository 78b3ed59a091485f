// Turns a scripted reply into the server-sent events of each API.

function* pieces(text = "", size = 64) {
	for (let at = 0; at < text.length; at += size) yield text.slice(at, at + size);
}

let callsMade = 0;

function* chatCompletions(reply, model) {
	const chunk = (delta, finish_reason = null) => ({ id: "c", model, choices: [{ index: 0, delta, finish_reason }] });
	yield chunk({ role: "assistant" });
	for (const piece of pieces(reply.thinking, reply.chunkSize)) yield chunk({ reasoning_content: piece });
	for (const piece of pieces(reply.text, reply.chunkSize)) yield chunk({ content: piece });
	for (const [index, { name, args }] of (reply.calls ?? []).entries()) {
		const call = { name, arguments: JSON.stringify(args) };
		yield chunk({ tool_calls: [{ index, id: `call_${++callsMade}`, type: "function", function: call }] });
	}
	if (reply.hang) return;
	yield {
		...chunk({}, reply.finish ?? (reply.calls?.length ? "tool_calls" : "stop")),
		usage: reply.usage ?? { prompt_tokens: 100, completion_tokens: 10 },
	};
}

function* anthropicMessages({ text = "" }, model) {
	const usage = { input_tokens: 100, output_tokens: 10 };
	yield { type: "message_start", message: { id: "m", role: "assistant", model, content: [], usage } };
	yield { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } };
	yield { type: "content_block_delta", index: 0, delta: { type: "text_delta", text } };
	yield { type: "content_block_stop", index: 0 };
	yield { type: "message_delta", delta: { stop_reason: "end_turn" }, usage };
	yield { type: "message_stop" };
}

function* responses({ text = "" }) {
	const item = { type: "message", id: "m", role: "assistant", content: [{ type: "output_text", text }] };
	yield { type: "response.output_item.added", output_index: 0, item: { ...item, content: [] } };
	yield { type: "response.output_item.done", output_index: 0, item };
	const usage = { input_tokens: 100, output_tokens: 10 };
	yield { type: "response.completed", response: { id: "r", status: "completed", output: [item], usage } };
}

/** Only Chat Completions carries thinking and tool calls. */
export function* eventsFor(path, reply, model) {
	const format = path.includes("/messages")
		? anthropicMessages
		: path.includes("/responses")
			? responses
			: chatCompletions;
	for (const event of format(reply, model)) {
		yield `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
	}
	if (format === chatCompletions && !reply.hang) yield "data: [DONE]\n\n";
}
