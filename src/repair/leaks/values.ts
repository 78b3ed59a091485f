// Finds where a field's value ends, and gives it the type that its tool expects.
import { fieldOf, parseJson, type Schema, typesOf, type Value } from "../schema.ts";
import { isParameter, isWrapper, matchAt, type Tag } from "./tags.ts";

const SPACE = /\s*/y;
const LINE_END = /[ \t]*\r?\n/y;

export const skipSpace = (text: string, position: number) =>
	position + (matchAt(SPACE, text, position)?.[0].length ?? 0);

/** Unlike a bare `<path>`, which may as well be a part of some file. */
const isCallMarkup = (tag: Tag) => tag.marker !== "" || tag.attributes.has("name");

/**
 * The index of the tag that ends the value opened by `tags[opening]`, unless it was cut off. A
 * value may itself contain markup, so nested values are paired off, and a closer that matches the
 * opener is preferred to a damaged one.
 */
export function closerOf(text: string, tags: Tag[], opening: number): number | undefined {
	const opener = tags[opening];
	if (!opener) return undefined;
	const isSameKind = (tag: Tag) => tag.element === opener.element || isParameter(tag);
	let [sameDepth, otherDepth] = [0, 0];
	let holdsMarkup = false;
	let damaged: number | undefined;
	for (let index = opening + 1, tag = tags[index]; tag; tag = tags[++index]) {
		const isSameMarker = tag.marker === opener.marker;
		if (!tag.closes) {
			if (damaged !== undefined && (isCallMarkup(tag) || !isCallMarkup(opener))) break;
			holdsMarkup ||= isCallMarkup(tag);
			if (!isSameKind(tag) || !tag.whole || tag.selfCloses) continue;
			if (isSameMarker) sameDepth++;
			else otherDepth++;
		} else if (isSameKind(tag) && !isSameMarker && otherDepth > 0) otherDepth--;
		else if (sameDepth > 0) sameDepth -= isSameKind(tag) ? 1 : 0;
		else {
			const after = skipSpace(text, tag.end);
			const next = tags[index + 1];
			const meetsTag = next?.start === after;
			const endsCleanly = meetsTag || (tag.whole && after === text.length);
			if (isSameKind(tag) && isSameMarker && tag.whole && endsCleanly) return index;
			if (isSameKind(tag)) {
				if (endsCleanly || (tag.whole && matchAt(LINE_END, text, tag.end))) damaged ??= index;
			} else if (endsCleanly && !holdsMarkup && canStandIn(text, opener, tag, next)) damaged ??= index;
		}
	}
	return damaged;
}

/** Whether another closer shows where a value ends. The call's, on a line of its own, doesn't. */
function canStandIn(text: string, opener: Tag, tag: Tag, next: Tag | undefined): boolean {
	if (tag.element === opener.attributes.get("name")) return true;
	if (isWrapper(tag)) return false;
	const isCallStillClosed = next?.closes === true && next.element === "invoke";
	return isCallStillClosed || (tag.start > opener.end && !/\s/.test(text.charAt(tag.start - 1)));
}

/** Where the bracket at `start` closes, or markup interrupts it. Undefined if it was cut off. */
export function bracketEnd(text: string, start: number): number | undefined {
	let depth = 0;
	let quote: string | undefined;
	for (let at = start; at < text.length; at++) {
		const char = text[at];
		if (quote) {
			if (char === "\\") at++;
			else if (char === quote) quote = undefined;
		} else if (char === '"' || char === "'") quote = char;
		else if (char === "<") return at;
		else if (char === "{" || char === "(") depth++;
		else if ((char === "}" || char === ")") && --depth === 0) return at + 1;
	}
	return undefined;
}

/** A field's value by its `string` flag, or else by the schema. Undefined for invalid JSON. */
export function typedValue(schema: Schema | undefined, name: string, raw: string, flag?: string): Value | undefined {
	if (flag === "true") return raw;
	if (flag === "false") return parseJson(raw);
	const types = typesOf(fieldOf(schema, name));
	if (types.length === 0 || types.includes("string")) return raw;
	return parseJson(raw);
}
