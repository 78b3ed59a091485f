// Finds a call at the end of a reply that is in none of DeepSeek's grammars: `bash{"command":…}`.
// So little marks it as a call that it is only ever asked for again, never run.
import type { Tool } from "@earendil-works/pi-ai";
import { Fences } from "../fences.ts";
import { isShown } from "./quoting.ts";
import { jsonEnd } from "./values.ts";

/** Each form captures the tool's name. */
const OPENING = new RegExp(
	[
		/(?<![\w.-])(?:Tool call: |functions\.)?([\w-]{1,64})(?::\d*)?\s{0,2}(?:\(|```json\s)?(?=\{\s*")/,
		/(?:\[\s{0,9})?(?=\{\s*"(?:name|tool)": ?"([\w.-]{1,64})",\s*"(?:arguments|parameters|input|args)")/,
		/<(?:(?:function|tool)(?:=| name="))?([\w.-]{1,64})"?>/,
	]
		.map(({ source }) => source)
		.join("|"),
	"g",
);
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
		const isClosedTag = inTag && text.trimEnd().endsWith(">");
		if (inTag && !isClosedTag) start = undefined;
		position = inTag ? index + written.length : (jsonEnd(text, index + written.length) ?? text.length);
		if (isClosedTag && start !== undefined) return start;
	}
	return /^[\s)\]};`]*$/.test(text.slice(position)) ? start : undefined;
}
