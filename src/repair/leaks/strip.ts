import type { AssistantMessage } from "@earendil-works/pi-ai";
import { END_TOKEN, type Leak } from "./scan.ts";

export type Block = AssistantMessage["content"][number];

const hasNoProse = (text: string) => !text.replace(END_TOKEN, "").trim();

export const proseOf = (block: Block) =>
	block.type === "text" ? block.text : block.type === "thinking" ? block.thinking : "";
export const endsBlock = (block: Block, leak: Leak) => hasNoProse(proseOf(block).slice(leak.end));

/** The block with its prose kept and the markup gone, or no block if nothing is left. */
export function withoutLeaks(block: Block, leaks: Leak[]): Block[] {
	if (leaks.length === 0 || block.type === "toolCall") return [block];
	const prose = proseOf(block);
	const pieces = [...leaks, undefined].map((leak, index) => prose.slice(leaks[index - 1]?.end ?? 0, leak?.start));
	const kept = pieces
		.filter((piece) => !hasNoProse(piece))
		.map((piece) => piece.replace(/^(?:[ \t\r]*\n)+/, "").trimEnd())
		.join("\n\n");
	if (!kept) return [];
	if (block.type === "text") return [{ ...block, text: kept }];
	// For gateways such as OpenRouter, Pi replays a second copy of the reasoning from the signature. A signature that
	// is a field's name makes it replay the text in that field instead.
	const thinkingSignature = block.thinkingSignature?.includes("<") ? "reasoning" : block.thinkingSignature;
	return [{ ...block, thinking: kept, thinkingSignature }];
}
