// Turns a child's conversation into the viewer's lines, as it grows.
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { contentText, type ToolCall } from "@earendil-works/pi-ai";
import type { AgentSession, SessionEntry } from "@earendil-works/pi-coding-agent";
import { walkBack } from "../../branch/history.ts";
import { oneLine } from "../../ui/say.ts";
import { FORK_ENTRY } from "../fork/entry.ts";
import { type Line, type Lines, linesOf } from "./pager.ts";

const FOLDED_OUTPUT_LINES = 4;
const FOLDED_OUTPUT_WIDTH = 200;
const GAP: Line = { text: "", color: "text" };

export class Conversation {
	private readonly messages: AgentMessage[] = [];
	private lastEntry: string | undefined;
	/** The lines of the first `messagesRead` messages. */
	private finished: Line[] = [];
	private messagesRead = 0;
	private showsAllOutput = false;

	/** Takes in the entries that are new, from a branch given newest first. */
	read(newestFirst: Iterable<SessionEntry>): void {
		const unread: SessionEntry[] = [];
		for (const entry of newestFirst) {
			// What comes before a fork's marker is the parent's conversation.
			if (entry.id === this.lastEntry || (entry.type === "custom" && entry.customType === FORK_ENTRY)) break;
			unread.push(entry);
		}
		this.lastEntry = unread[0]?.id ?? this.lastEntry;
		for (const entry of unread.reverse()) if (entry.type === "message") this.messages.push(entry.message);
	}

	toggleOutput(): void {
		this.showsAllOutput = !this.showsAllOutput;
		this.finished = [];
		this.messagesRead = 0;
	}

	/** With the child's session, this includes the reply that is streaming and steering not yet read. */
	lines(session: AgentSession | undefined): Lines {
		if (session) this.read(walkBack(session.sessionManager));
		const { finished } = this;
		for (const message of this.messages.slice(this.messagesRead)) {
			for (const line of this.linesOfMessage(message)) finished.push(line);
		}
		this.messagesRead = this.messages.length;

		const streaming = session?.agent.state.streamingMessage;
		const waiting = session?.agent.peekQueuedMessages().filter((message) => message.role === "user") ?? [];
		const unfinished = [
			...(streaming?.role === "assistant" ? this.linesOfMessage(streaming) : []),
			...waiting.flatMap(({ content }) => [GAP, ...linesOf(`> ${contentText(content)} (not read yet)`, "muted")]),
		];
		return {
			length: finished.length + unfinished.length,
			at: (index) => finished[index] ?? unfinished[index - finished.length],
		};
	}

	private linesOfMessage(message: AgentMessage): Line[] {
		switch (message.role) {
			case "user":
				return [GAP, ...linesOf(`> ${contentText(message.content)}`, "accent")];
			case "assistant": {
				const blocks = message.content.map((block) => {
					if (block.type === "toolCall") return this.linesOfCall(block);
					const text = (block.type === "text" ? block.text : block.thinking).trim();
					return text ? linesOf(text, block.type === "text" ? "text" : "thinkingText") : [];
				});
				if (message.errorMessage) blocks.push(linesOf(message.errorMessage, "error"));
				return blocks.flatMap((lines) => (lines.length > 0 ? [GAP, ...lines] : []));
			}
			case "toolResult": {
				const output = contentText(message.content).trimEnd().replace(/^/gm, "  ");
				return this.folded(linesOf(output, message.isError ? "error" : "dim"));
			}
			default:
				return [];
		}
	}

	private linesOfCall({ name, arguments: input }: ToolCall): Line[] {
		const main = [input.command, input.pattern, input.path].filter((part) => typeof part === "string");
		return this.folded(linesOf(`› ${name} ${main.join(" ") || JSON.stringify(input)}`, "toolTitle"));
	}

	private folded(lines: Line[]): Line[] {
		if (this.showsAllOutput) return lines;
		const cut = (text: string) =>
			text.length > FOLDED_OUTPUT_WIDTH ? `  ${oneLine(text, FOLDED_OUTPUT_WIDTH)}` : text;
		const shown = lines.slice(0, FOLDED_OUTPUT_LINES).map(({ text, color }) => ({ text: cut(text), color }));
		const hidden = lines.length - shown.length;
		return hidden > 0 ? [...shown, { text: `  … ${hidden} more (o shows all)`, color: "dim" }] : shown;
	}
}
