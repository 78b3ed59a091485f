import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { AssistantMessage, Tool, ToolCall } from "@earendil-works/pi-ai";
import { readArguments } from "../arguments.ts";
import { type Schema, validated } from "../schema.ts";
import type { WrittenCall } from "./calls.ts";
import { type Leak, scan } from "./scan.ts";

type Block = AssistantMessage["content"][number];

export interface Recovery {
	/** The reply without the markup, and with the recovered calls as native ones. */
	reply: AssistantMessage;
	/** The tools of the calls that run only because they were recovered. */
	recovered: string[];
	/** Why a call that was plainly meant can't run. */
	failure?: string;
}

const END_OF_TURN = /^\s*(?:<\/think>|<[｜|]end▁of▁sentence[｜|]>)?\s*$/;

const proseOf = (block: Block) =>
	block.type === "text" ? block.text : block.type === "thinking" ? block.thinking : "";
const endsBlock = (block: Block, leak: Leak) => END_OF_TURN.test(proseOf(block).slice(leak.end).trim());

function withoutLeaks(block: Block, leaks: Leak[]): Block[] {
	if (leaks.length === 0 || block.type === "toolCall") return [block];
	const prose = proseOf(block);
	const pieces = [...leaks, undefined].map((leak, index) => prose.slice(leaks[index - 1]?.end ?? 0, leak?.start));
	const kept = pieces
		.filter((piece) => !END_OF_TURN.test(piece.trim()))
		.map((piece) => piece.replace(/^(?:[ \t\r]*\n)+/, "").trimEnd())
		.join("\n\n");
	if (!kept) return [];
	if (block.type === "text") return [{ ...block, text: kept }];
	// For gateways such as OpenRouter, Pi replays a second copy of the reasoning from the signature. A signature that
	// is a field's name makes it replay the text in that field instead.
	const thinkingSignature = block.thinkingSignature?.includes("<") ? "reasoning" : block.thinkingSignature;
	return [{ ...block, thinking: kept, thinkingSignature }];
}

/** The call ready to run, or the reason why it can't. */
function toNative(call: WrittenCall, tools: Tool[]): ToolCall | string {
	const tool = tools.find(({ name }) => name === call.name);
	if (!tool && call.name) return `there is no tool named "${call.name.slice(0, 64)}"`;
	if (!tool || !call.arguments) return "it was incomplete or malformed";
	const read = readArguments(tool, call.arguments);
	if (!read) return `its arguments don't fit ${tool.name}`;
	const id = `call_${randomUUID().replaceAll("-", "").slice(0, 24)}`;
	return { type: "toolCall", id, name: tool.name, arguments: read.arguments };
}

/** Both lists in their own order, with a call that is in both taken once, in its native form. */
function merge(leaked: ToolCall[], native: ToolCall[], tools: Tool[]): ToolCall[] {
	const meaningOf = ({ name, arguments: args }: ToolCall) => {
		const tool = tools.find((candidate) => candidate.name === name);
		return [name, (tool && validated(tool, args)) ?? args];
	};
	const nativeMeanings = native.map(meaningOf);
	const merged = leaked.flatMap((call) => {
		const meaning = meaningOf(call);
		const twin = nativeMeanings.findIndex((other) => isDeepStrictEqual(other, meaning));
		return twin < 0 ? [call] : native.slice(0, twin + 1);
	});
	return [...new Set([...merged, ...native])];
}

/** Turns calls that a finished reply wrote as text into native ones. Undefined when it has no markup to remove. */
export function recoverCalls(reply: AssistantMessage, tools: Tool[]): Recovery | undefined {
	const schemas = new Map<string, Schema>(tools.map((tool) => [tool.name, tool.parameters]));
	const native = reply.content.filter((block) => block.type === "toolCall");
	const isOurs = (leak: Leak) =>
		leak.isMarked ||
		leak.calls.some(
			(call) => schemas.has(call.name) && (leak.hasInvoke || typeof toNative(call, tools) !== "string"),
		) ||
		(!leak.opens && leak.isClosed && native.length > 0);
	const leaksIn = (block: Block) => scan(proseOf(block), schemas).filter(isOurs);
	const found = new Map(reply.content.map((block) => [block, block.type === "text" ? leaksIn(block) : []]));

	const hasText = [...found].some(
		([block, leaks]) =>
			block.type === "text" &&
			(leaks.some((leak) => leak.opens) || withoutLeaks(block, leaks).some((rest) => proseOf(rest).trim())),
	);
	const thinking = reply.content.findLast((block) => block.type === "thinking");
	const last = thinking && leaksIn(thinking).at(-1);
	const endsThinking = thinking && last && endsBlock(thinking, last);
	if (endsThinking && !hasText && native.length === 0) found.set(thinking, [last]);

	const meant = [...found].flatMap(([block, leaks]) => leaks.map((leak) => ({ block, leak })));
	const outcomes = meant.flatMap(({ leak }) => leak.calls.map((call) => toNative(call, tools)));
	const leaked = outcomes.filter((outcome) => typeof outcome !== "string");
	const calls = merge(leaked, native, tools);
	// A call at the end of the reasoning is a draft when the reply goes on. Its markup goes only if the call runs.
	if (endsThinking && last.calls.length > 0) {
		const drafts = last.calls.map((call) => toNative(call, tools));
		const sound = drafts.filter((draft) => typeof draft !== "string");
		if (sound.length === drafts.length && merge(sound, calls, tools).length === calls.length)
			found.set(thinking, [last]);
	}
	if (![...found.values()].some((leaks) => leaks.length > 0)) return undefined;

	const final = meant.findLast(({ leak }) => leak.opens);
	const isPlainlyMeant = native.length === 0 && final && (final.leak.isClosed || endsBlock(final.block, final.leak));
	const reason = outcomes.find((outcome) => typeof outcome === "string");
	const prose = [...found].flatMap(([block, leaks]) => (block.type === "toolCall" ? [] : withoutLeaks(block, leaks)));
	return {
		reply: { ...reply, content: [...prose, ...calls], stopReason: calls.length > 0 ? "toolUse" : "stop" },
		recovered: calls.filter((call) => !native.includes(call)).map((call) => call.name),
		failure: isPlainlyMeant
			? (reason ?? (calls.length === 0 ? "it was incomplete or malformed" : undefined))
			: undefined,
	};
}
