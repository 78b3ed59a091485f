// Finds call markup that a provider's parser has left in the values of a native call.
import { synonymsOf } from "../arguments.ts";
import { type Arguments, isRecord, type Value } from "../schema.ts";
import { END_TOKEN } from "./scan.ts";
import { type Tag, tagsIn } from "./tags.ts";

/** These quote a file, which may really end in markup. If it doesn't, the tool finds no match. */
const SEARCH_FIELDS = [...synonymsOf("oldText"), "pattern"];
const NO_NAMES = new Set<string>();
/** A closing tag that broke off before the scanner could know it. */
const BROKEN_OFF = /<\/ ?[｜‖]{1,2}(?:D|DS|DSM)?$/;
/** Tags without DeepSeek's tokens may be the file's own. */
const MAY_BE_XML = /<[A-Za-z?]|\.(?:xml|xsd|xslt?|wsdl|html?|svg|config|\w*proj)\b/i;

interface Parts {
	body: string;
	/** The markup at the value's end that closes nothing in it. */
	tail: string;
	/** The value was closed, and further fields or calls were swallowed into it. */
	hasSwallowed: boolean;
}

function partsOf(value: string): Parts {
	let end = value.search(BROKEN_OFF);
	if (end < 0) end = value.length;
	// Blanks keep the offsets of the tags.
	const text = value
		.slice(0, end)
		.replace(END_TOKEN, (token) => (token.includes("▁") ? " ".repeat(token.length) : token));
	const tags = tagsIn(text, NO_NAMES);
	const adjoins = (tag: Tag, next: number) => !text.slice(tag.end, next).trim();
	const [first, second] = tags;
	if (first?.closes && first.marker && second && !second.closes && second.attributes.has("name")) {
		const body = value.slice(0, first.start);
		if (adjoins(first, second.start) && !/[`'"]$/.test(body)) return { body, tail: "", hasSwallowed: true };
	}
	const open = new Map<string, number>();
	const unpaired = new Set<Tag>();
	for (const tag of tags) {
		const element = tag.element.replace(/_(?:begin|end)$/, "");
		const depth = (open.get(element) ?? 0) + (tag.closes ? -1 : 1);
		if (depth < 0) unpaired.add(tag);
		else open.set(element, depth);
	}
	const lastToken = /(?:<[｜|]end▁of▁sentence[｜|]>\s*)+$/.exec(value.slice(-200));
	if (lastToken) end = value.length - lastToken[0].length;
	for (const tag of tags.toReversed()) {
		if ((tag.whole && !unpaired.has(tag)) || !(tag.closes || tag.marker) || !adjoins(tag, end)) break;
		end = tag.start;
	}
	return { body: value.slice(0, end), tail: value.slice(end), hasSwallowed: false };
}

function mapStrings(value: Value, change: (text: string, field: string) => string, field = ""): Value {
	if (typeof value === "string") return change(value, field);
	if (Array.isArray(value)) return value.map((item) => mapStrings(item, change, field));
	if (!isRecord(value)) return value;
	return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, mapStrings(item, change, name)]));
}

/**
 * The arguments without the markup at the ends of their values, or "garbled" if one has swallowed
 * the next. Undefined if there is none, or if the call is about such tags.
 */
export function withoutSpilledMarkup(args: Arguments): Arguments | "garbled" | undefined {
	const parts: Parts[] = [];
	const cleaned = mapStrings(args, (value, field) => {
		const part = SEARCH_FIELDS.includes(field) ? { body: value, tail: "", hasSwallowed: false } : partsOf(value);
		parts.push(part);
		return part.body;
	});
	const bodies = parts.map(({ body }) => body).join("\n");
	const tails = parts.map(({ tail }) => tail).join("");
	const isAboutTags = /DSML|tool▁|<\/?(?:parameter|invoke)\b/.test(bodies);
	if (!isAboutTags && parts.some(({ hasSwallowed }) => hasSwallowed)) return "garbled";
	if (!tails || parts.some(({ hasSwallowed }) => hasSwallowed)) return undefined;
	// No file is meant to end in half a tag.
	if (isAboutTags && tails.trimEnd().endsWith(">")) return undefined;
	return /[｜|‖]/.test(tails) || !MAY_BE_XML.test(bodies) ? (cleaned as Arguments) : undefined;
}
