// Watches the reasoning and the answer of one reply as they stream, and cuts it where it loops.
import { type AssistantMessage, type AssistantMessageEvent, contentText, type Message } from "@earendil-works/pi-ai";
import { withReasoning } from "../../host/reasoning.ts";
import { copiesAskedFor } from "./asked.ts";
import { type Channel, LoopDetector } from "./detector.ts";

interface Cut {
	channel: Channel;
	/** The reply as far as the loop's onset. Its calls are dropped, since they may be unfinished. */
	reply: AssistantMessage;
}

function upTo(onset: number, channel: Channel, { content, api }: AssistantMessage, lastIndex: number) {
	let room = onset;
	const take = (text: string) => {
		const kept = text.slice(0, Math.max(0, room)).replace(/[\ud800-\udbff]$/, "");
		room -= text.length;
		return kept;
	};
	return content.slice(0, lastIndex + 1).flatMap((block): AssistantMessage["content"] => {
		if (block.type === "toolCall") return [];
		if (block.type === "thinking") {
			return [channel === "reasoning" ? withReasoning(block, take(block.thinking), api) : { ...block }];
		}
		const text = channel === "answer" ? take(block.text) : block.text;
		return text ? [{ ...block, text }] : [];
	});
}

export class LoopWatch {
	readonly #detectors: Partial<Record<Channel, LoopDetector>>;

	/** `prompt` is the user's last message, and `messages` all that the model was sent. */
	constructor(prompt: string, messages: readonly Message[]) {
		const given = messages.filter(({ role }) => role === "user" || role === "toolResult");
		const isQuoted = (text: string) => given.some(({ content }) => contentText(content).includes(text));
		this.#detectors = {
			reasoning: new LoopDetector("reasoning", isQuoted),
			answer: new LoopDetector("answer", isQuoted, () => copiesAskedFor(prompt)),
		};
	}

	read(event: AssistantMessageEvent): Cut | undefined {
		if (event.type !== "thinking_delta" && event.type !== "text_delta") return undefined;
		const channel = event.type === "text_delta" ? "answer" : "reasoning";
		const onset = this.#detectors[channel]?.push(event.delta);
		if (onset === undefined) return undefined;
		this.#detectors[channel] = undefined;
		const content = upTo(onset, channel, event.partial, event.contentIndex);
		return { channel, reply: { ...event.partial, content, stopReason: "stop", errorMessage: undefined } };
	}
}
