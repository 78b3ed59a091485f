// Finds a call at the end of a reply that has no tags at all, such as `bash{"command":"ls"}`.
// So little marks it as a call that it is only ever asked for again, never run.
import type { Tool } from "@earendil-works/pi-ai";
import { Fences } from "../fences.ts";
import { isShown } from "./quoting.ts";
import { jsonEnd } from "./values.ts";

/** The tool's name before its JSON, inside it, or in another vendor's tag. */
const OPENING =
	/(?<![\w.-])(?:functions\.)?([\w-]{1,64})(?::\d+)?\s{0,2}\(?(?=\{\s*")|(?:\[\s*)?(?=\{\s*"(?:name|tool)": ?"([\w.-]{1,64})",\s*"(?:arguments|parameters|input|args)")|<function=([\w.-]{1,64})>/g;
const ASKS_TO_SEE_ONE = /(?<!\.)\bjson\b|\b(?:example|tool[- ]call)s?\b|示例|例子|工具调用/i;

/** Where that call starts. `prompt` is the user's message, which may have asked for such a text. */
export function bareCallStart(text: string, tools: Tool[], prompt: string): number | undefined {
	if (ASKS_TO_SEE_ONE.test(prompt)) return undefined;
	const fences = new Fences();
	let [start, position]: [number | undefined, number] = [undefined, 0];
	for (const { 0: written, 1: before, 2: inside, 3: inTag, index } of text.matchAll(OPENING)) {
		if (index < position || !tools.some(({ name }) => name === (before ?? inside ?? inTag))) continue;
		const prose = text.slice(position, index);
		const setting = { before: prose, after: "", closing: "", isMarked: false, isMultiline: false };
		const followsCall = position > 0 && /^[\s,)\]]*$/.test(prose);
		if (!followsCall) start = fences.read(prose).isOpen || isShown(setting) ? undefined : index;
		position = inTag ? text.length : (jsonEnd(text, index + written.length) ?? text.length);
	}
	return /^[\s)\]};]*$/.test(text.slice(position)) ? start : undefined;
}
