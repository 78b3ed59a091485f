// Turns a scripted reply into the server-sent events of each API.

function* pieces(text = "", size = 64) {
	for (let at = 0; at < text.length; at += size) yield text.slice(at, at + size);
}

let callsMade = 0;

/** In the words of Chat Completions, on every API. */
const finishOf = ({ finish, calls }) => finish ?? (calls?.length ? "tool_calls" : "stop");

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
		...chunk({}, finishOf(reply)),
		usage: reply.usage ?? { prompt_tokens: 100, completion_tokens: 10 },
	};
}

const ANTHROPIC_STOPS = { stop: "end_turn", length: "max_tokens", tool_calls: "tool_use" };

function* anthropicMessages(reply, model) {
	const { thinking, text, calls = [], chunkSize, hang } = reply;
	const usage = reply.usage ?? { input_tokens: 100, output_tokens: 10 };
	const deltas = (field, whole) =>
		[...pieces(whole, chunkSize)].map((piece) => ({ type: `${field}_delta`, [field]: piece }));
	const blocks = [
		thinking && {
			start: { type: "thinking", thinking: "" },
			deltas: deltas("thinking", thinking),
			signature: { type: "signature_delta", signature: "signed" },
		},
		text && { start: { type: "text", text: "" }, deltas: deltas("text", text) },
		...calls.map(({ name, args }) => ({
			start: { type: "tool_use", id: `call_${++callsMade}`, name, input: {} },
			deltas: [{ type: "input_json_delta", partial_json: JSON.stringify(args) }],
		})),
	].filter(Boolean);
	yield { type: "message_start", message: { id: "m", role: "assistant", model, content: [], usage } };
	for (const [index, { start, deltas, signature }] of blocks.entries()) {
		yield { type: "content_block_start", index, content_block: start };
		for (const delta of deltas) yield { type: "content_block_delta", index, delta };
		if (hang && index === blocks.length - 1) return;
		if (signature) yield { type: "content_block_delta", index, delta: signature };
		yield { type: "content_block_stop", index };
	}
	if (hang) return;
	const finish = finishOf(reply);
	yield { type: "message_delta", delta: { stop_reason: ANTHROPIC_STOPS[finish] ?? finish }, usage };
	yield { type: "message_stop" };
}

function* responses(reply) {
	const { thinking, text, calls = [], chunkSize, hang } = reply;
	const id = ++callsMade;
	const items = [
		thinking && {
			start: { type: "reasoning", id: `rs_${id}`, summary: [] },
			kind: "reasoning_text",
			whole: thinking,
			end: { content: [{ type: "reasoning_text", text: thinking }] },
		},
		text && {
			start: { type: "message", id: `msg_${id}`, role: "assistant", content: [] },
			kind: "output_text",
			whole: text,
			end: { content: [{ type: "output_text", text }] },
		},
		...calls.map(({ name, args }) => ({
			start: { type: "function_call", id: `fc_${++callsMade}`, call_id: `call_${callsMade}`, name, arguments: "" },
			kind: "function_call_arguments",
			whole: JSON.stringify(args),
			end: { arguments: JSON.stringify(args) },
		})),
	].filter(Boolean);
	const output = items.map(({ start, end }) => ({ ...start, ...end }));
	yield { type: "response.created", response: { id: "r" } };
	for (const [output_index, { start, kind, whole }] of items.entries()) {
		yield { type: "response.output_item.added", output_index, item: start };
		for (const delta of pieces(whole, chunkSize)) yield { type: `response.${kind}.delta`, output_index, delta };
		if (hang && output_index === items.length - 1) return;
		yield { type: "response.output_item.done", output_index, item: output[output_index] };
	}
	if (hang) return;
	const status = reply.finish === "length" ? "incomplete" : "completed";
	const incomplete_details = status === "incomplete" ? { reason: "max_output_tokens" } : undefined;
	const usage = reply.usage ?? { input_tokens: 100, output_tokens: 10 };
	yield { type: `response.${status}`, response: { id: "r", status, incomplete_details, output, usage } };
}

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
