// Finds call markup that a provider's parser has left in the values of a native call.
import { synonymsOf } from "../arguments.ts";
import { type Arguments, isRecord, type Value } from "../schema.ts";
import { type Tag, tagsIn } from "./tags.ts";

/** These quote a file, which may really end in markup. If it doesn't, the tool finds no match. */
const SEARCH_FIELDS = [...synonymsOf("oldText"), "pattern"];
/** An end token, or a closing tag that broke off before the scanner could know it. */
const LAST_TOKEN =
	/(?:(?:<[｜|]end▁of▁sentence[｜|]>|<\/think>)\s*)+$|<\/ ?[｜‖]{1,2}(?:D|DS|DSM)?$|<\/param(?:e|et|ete)?$/;
const IS_ABOUT_TAGS = /dsml|tool▁|<\/?(?:parameter|invoke|think)\b/i;
/** Words that lead up to a tag: "A value ends with …". */
const LEADS_TO_TAG = /(?:\b(?:is|with|by|as|like|tags?|tokens?|markup|closer):?\s+|(?:是|标签|标记)[:：]?\s*)$/i;
/** Tags without DeepSeek's tokens may be the file's own. */
const MAY_BE_XML = /<[A-Za-z?]|\.(?:xml|xsd|xslt?|wsdl|html?|svg|config|\w*proj)\b/i;

interface Parts {
	body: string;
	/** The markup at the value's end that closes nothing in it. */
	tail: string;
	/** The value was closed, and the tail holds further fields or calls. */
	isGarbled?: boolean;
}

function partsOf(value: string): Parts {
	let end = value.length - (LAST_TOKEN.exec(value.slice(-200))?.[0].length ?? 0);
	const tags = tagsIn(value.slice(0, end), new Set());
	const adjoins = (tag: Tag | undefined, next: number) => tag && !value.slice(tag.end, next).trim();
	const splitAt = (at: number) => ({ body: value.slice(0, at), tail: value.slice(at) });

	const firstOpener = tags.findIndex(({ closes }) => !closes);
	const [first, opener] = [tags[0], tags[firstOpener]];
	if (first?.marker) {
		const { body, tail } = splitAt(first.start);
		const isGlued = /[^\s"'`(]$/.test(body) && !/["'`]/.test(body.slice(body.lastIndexOf("\n") + 1));
		const followsValue = (opener && adjoins(tags[firstOpener - 1], opener.start)) || (isGlued && opener === first);
		const endsInJson = isGlued && /^"?[\s}\]]*[}\]]$/.test(value.slice(first.end));
		if ((followsValue && opener?.attributes.has("name")) || endsInJson) return { body, tail, isGarbled: true };
	}
	const depths = new Map<string, number>();
	const unpaired = new Set<Tag>();
	for (const tag of tags) {
		const element = tag.element.replace(/_(?:begin|end)$/, "");
		const depth = (depths.get(element) ?? 0) + (tag.closes ? -1 : 1);
		if (depth < 0) unpaired.add(tag);
		else depths.set(element, depth);
	}
	for (const tag of tags.toReversed()) {
		const opensNextCall = !tag.closes && /[^\s>]/.test(value.charAt(tag.start - 1));
		const isLeftOver = unpaired.has(tag) || (tag.marker !== "" && (!tag.whole || opensNextCall));
		if (!isLeftOver || !adjoins(tag, end)) break;
		end = tag.start;
	}
	return splitAt(end);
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
		const part = SEARCH_FIELDS.includes(field) ? { body: value, tail: "" } : partsOf(value);
		parts.push(part);
		return part.body;
	});
	const spills = parts.filter(({ tail }) => tail);
	if (spills.length === 0) return undefined;
	const bodies = parts.map(({ body }) => body).join("\n");
	const isAboutTags = IS_ABOUT_TAGS.test(bodies) || spills.some(({ body }) => LEADS_TO_TAG.test(body.slice(-20)));
	if (spills.some(({ isGarbled }) => isGarbled)) return isAboutTags ? undefined : "garbled";
	const tails = spills.map(({ tail }) => tail).join("");
	// Not even a file about tags is meant to end in half of one.
	if (isAboutTags && tails.trimEnd().endsWith(">")) return undefined;
	return /[｜|‖]/.test(tails) || !MAY_BE_XML.test(bodies) ? (cleaned as Arguments) : undefined;
}
