// Finds the tags of DeepSeek's call grammars in a text, however they are misspelt.

/** One piece of call markup, in any of DeepSeek's grammars. */
export interface Tag {
	start: number;
	end: number;
	/** `invoke`, `parameter`, `tool_sep`, a tool's name… Empty in `</｜DSML｜>`. */
	element: string;
	/** The bars and token before the element, as written. Empty for plain XML. */
	marker: string;
	closes: boolean;
	selfCloses: boolean;
	/** False when the `>` never came. */
	whole: boolean;
	attributes: Map<string, string>;
}

const HEAD =
	/(?:<(?: (?=\/ ?[｜|‖]))?|(?=[｜|‖]{1,2}DSML[｜|‖]{1,2} ?\w{0,9}calls>))(\/?) ?([｜|‖]{1,3}(?: ?DSML ?[｜|‖]{0,3})?|DSML[｜|‖ :]{1,3}|dsml:)? ?(\/?)(tool[▁_ ]calls?[▁_ ](?:begin|end)|tool[▁_ ]sep|[A-Za-z_][\w▁.:-]{0,63})?/g;
const PLAIN_ELEMENT = /^(?:invoke|parameter|(?:function|tool)_?calls?|tool_use|calls)$/;
const MOST_ATTRIBUTES = 4;
const ATTRIBUTE_NAME = /\s{1,8}([a-z]{1,16}) ?= ?/y;
const UNQUOTED_VALUE = /[\w.-]{1,64}/y;
/** A value may hold quotes, so one ends it only before another attribute or the tag's end. */
const CLOSING_QUOTE = /["'“”‘’](?=\s{0,8}\/>|[ ｜|‖]{0,4}>|\s{1,8}(?:name|string|value|type) ?=)/g;
const LAST_QUOTE = /["'“”‘’](?=\s{0,8}\/>\s*$)/g;
const MISSPELT_END = /^(?:[^\n<>"]{0,16}>|[｜|‖]*)/;
const TAIL = /[ ｜|‖]{0,4}>|\s{0,8}(\/)>/y;

export function matchAt(pattern: RegExp, text: string, position: number): RegExpExecArray | null {
	pattern.lastIndex = position;
	return pattern.exec(text);
}

/** Reads the attributes and the `>` from the text between an element's name and the next tag. */
function readRest(rest: string): Pick<Tag, "attributes" | "whole" | "selfCloses"> & { length: number } {
	const attributes = new Map<string, string>();
	let at = 0;
	for (let read = 0; read < MOST_ATTRIBUTES; read++) {
		const name = matchAt(ATTRIBUTE_NAME, rest, at);
		if (!name?.[1]) break;
		at += name[0].length;
		const unquoted = matchAt(UNQUOTED_VALUE, rest, at)?.[0];
		if (unquoted) {
			attributes.set(name[1], unquoted);
			at += unquoted.length;
			continue;
		}
		if (!/["'“”‘’]/.test(rest.charAt(at))) break;
		const first = matchAt(CLOSING_QUOTE, rest, at + 1);
		if (!first) break;
		// After the name, an attribute that is no flag holds the value itself, which may contain `">`.
		const holdsValue = attributes.has("name") && !/^\w{0,5}$/.test(rest.slice(at + 1, first.index));
		const { index } = (holdsValue && matchAt(LAST_QUOTE, rest, at + 1)) || first;
		attributes.set(name[1], rest.slice(at + 1, index));
		at = index + 1;
	}
	const tail = matchAt(TAIL, rest, at);
	if (tail) return { attributes, whole: true, selfCloses: Boolean(tail[1]), length: at + tail[0].length };
	const lineEnd = rest.indexOf("\n");
	const length = at === 0 ? (MISSPELT_END.exec(rest)?.[0].length ?? 0) : lineEnd < 0 ? rest.length : lineEnd;
	return { attributes, whole: false, selfCloses: false, length };
}

/** Every tag that carries DeepSeek's marker, belongs to the call grammar or is one of `names`. */
export function tagsIn(text: string, names: ReadonlySet<string>): Tag[] {
	const heads: RegExpExecArray[] = [];
	for (const head of text.matchAll(HEAD)) {
		const [written, , marker, , element = ""] = head;
		// Bars alone are also an operator in several languages.
		const isMarked = marker && (/dsml/i.test(marker) || /^tool[▁_ ]/.test(element));
		const isKnown = (marker || !written.includes(" ")) && (PLAIN_ELEMENT.test(element) || names.has(element));
		if (isMarked || isKnown || element.startsWith("tool▁")) heads.push(head);
	}
	return heads.map((head, index) => {
		const restStart = head.index + head[0].length;
		const { length, ...rest } = readRest(text.slice(restStart, heads[index + 1]?.index));
		return {
			...rest,
			start: head.index,
			end: restStart + length,
			element: (head[4] ?? "").replace(/[▁ ]/g, "_"),
			marker: head[2] ?? "",
			closes: Boolean(head[1] || head[3]) || /[▁_ ]calls?[▁_ ]end$/.test(head[4] ?? ""),
		};
	});
}

export const isWrapper = (tag: Tag) => /call|tool_use/i.test(tag.element) && !tag.attributes.has("name");
export const isParameter = (tag: Tag) => /^(?:par|arg)/.test(tag.element);
