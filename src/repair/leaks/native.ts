// Turns calls that were written as text into the native calls that Pi runs.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Tool, ToolCall } from "@earendil-works/pi-ai";
import { readArguments } from "../arguments.ts";
import { validated } from "../schema.ts";
import type { WrittenCall } from "./calls.ts";

export const MALFORMED = "it was incomplete or malformed";

/** The call ready to run, or the reason why it can't. */
export function toNative(call: WrittenCall, tools: Tool[]): ToolCall | string {
	const tool = tools.find(({ name }) => name === call.name);
	if (!tool && call.name) return `there is no tool named "${call.name.slice(0, 64)}"`;
	if (!tool || !call.arguments) return MALFORMED;
	const read = readArguments(tool, call.arguments);
	if (!read) return `its arguments don't fit ${tool.name}`;
	const id = `call_${randomUUID().replaceAll("-", "").slice(0, 24)}`;
	return { type: "toolCall", id, name: tool.name, arguments: read.arguments };
}

/** A call that is written out several times in a row was meant once. */
export function withoutStutter(calls: ToolCall[]): ToolCall[] {
	return calls.filter(({ name, arguments: args }, index) => {
		const before = calls[index - 1];
		return name !== before?.name || !isDeepStrictEqual(args, before.arguments);
	});
}

/** Both lists in their own order, with a call that is in both taken once, in its native form. */
export function merge(leaked: ToolCall[], native: ToolCall[], tools: Tool[]): ToolCall[] {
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
