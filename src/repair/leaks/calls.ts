// Reads one call out of the tags of a text: its tool, its fields and where it ends.
import { type Arguments, fieldOf, isRecord, parseJson, type Schema, type Value } from "../schema.ts";
import { isParameter, isWrapper, matchAt, type Tag } from "./tags.ts";
import { bracketEnd, closerOf, skipSpace, typedValue } from "./values.ts";

export interface Source {
	text: string;
	tags: Tag[];
	/** The parameters of each tool that can run. */
	schemas: ReadonlyMap<string, Schema>;
}

/** A call as it was written. It has no `arguments` when they are incomplete or unreadable. */
export interface WrittenCall {
	name: string;
	arguments?: Arguments;
	start: number;
	end: number;
	/** A value never ended, so the rest of the text may be part of it. */
	unfinished?: boolean;
}

const NAME_BEFORE_SEPARATOR = /([\w.-]{1,64})\s{0,4}$/;
const NAME_AFTER_SEPARATOR = / ?([\w.-]{1,64})/y;
const NAME_IN_TAG = /\s{0,8}([\w.-]{1,64})/y;
const JSON_OPENING = /\s*(```(?:json)?\s*)?(?=\{)/y;
const MORE_JSON = /\s*[,"}\]{][^<]*/y;
const FENCE_CLOSING = /\s*```/y;

/** The call that begins with `tags[index]`, if one does. It never reaches back before `from`. */
export function callAt(source: Source, index: number, from: number): WrittenCall | undefined {
	const { text, tags, schemas } = source;
	const tag = tags[index];
	if (!tag || tag.closes) return undefined;
	if (tag.element === "tool_sep") return legacyCall(text, tag, from);
	// Fields that have lost their call are still read, so that nothing inside their values runs.
	if (isParameter(tag) && tag.whole) return readFields(source, { name: "", start: tag.start, end: tag.start }, index);
	const name = schemas.has(tag.element) ? tag.element : tag.attributes.get("name")?.trim();
	const enclosed = name === undefined && tag.whole ? enclosedCall(text, tag) : undefined;
	if (enclosed || (name === undefined && tag.element !== "invoke")) return enclosed;
	const call = { name: name ?? "", start: tag.start, end: tag.end };
	if (!tag.whole) return call;
	if (tag.selfCloses) return tag.attributes.size > 1 ? call : { ...call, arguments: {} };
	return jsonBody(text, call) ?? readFields(source, call, index + 1);
}

/** A tag with no name may hold `read {…}`, or `{ "name": "read", "arguments": {…} }`. */
function enclosedCall(text: string, tag: Tag): WrittenCall | undefined {
	if (!tag.marker && !isWrapper(tag)) return undefined;
	const [written = "", name = ""] = matchAt(NAME_IN_TAG, text, tag.end) ?? [];
	const call = jsonBody(text, { name, start: tag.start, end: tag.end + written.length });
	if (!call?.arguments || name) return call;
	const { name: named, tool = named, id: _id, type: _type, ...rest } = call.arguments;
	// What is left is the arguments or their wrapper, which is taken off later.
	return typeof tool === "string" ? { ...call, name: tool, arguments: rest } : { ...call, arguments: undefined };
}

/** V3 writes `function<sep>name` before its JSON, and V3.1 `name<sep>`. */
function legacyCall(text: string, separator: Tag, from: number): WrittenCall {
	const before = NAME_BEFORE_SEPARATOR.exec(text.slice(Math.max(from, separator.start - 68), separator.start));
	const after = matchAt(NAME_AFTER_SEPARATOR, text, separator.end);
	const call = {
		name: after?.[1] ?? before?.[1] ?? "",
		start: separator.start - (before?.[0].length ?? 0),
		end: separator.end + (after?.[0].length ?? 0),
	};
	return jsonBody(text, call) ?? call;
}

function jsonBody(text: string, call: WrittenCall): WrittenCall | undefined {
	const opening = matchAt(JSON_OPENING, text, call.end);
	if (!opening) return undefined;
	const start = call.end + opening[0].length;
	const end = bracketEnd(text, start);
	if (end === undefined) return { ...call, end: text.length, unfinished: true };
	const value = parseJson(text.slice(start, end));
	const fence = (opening[1] && matchAt(FENCE_CLOSING, text, end)?.[0]) || "";
	// An object that balances early, as in `{"a": 1}, "b": 2}`, is only a part of the arguments.
	const surplus = matchAt(MORE_JSON, text, end)?.[0];
	if (surplus) return { ...call, end: end + surplus.length };
	return { ...call, end: end + fence.length, arguments: isRecord(value) ? value : undefined };
}

/** The field that `tag` opens inside a call. Undefined when it begins something else. */
function fieldName(tag: Tag, schema: Schema | undefined, schemas: Source["schemas"]): string | undefined {
	const name = tag.attributes.get("name")?.trim();
	if (name === undefined) {
		if (fieldOf(schema, tag.element)) return tag.element;
		return isWrapper(tag) || schemas.has(tag.element) || tag.element === "invoke" ? undefined : tag.element;
	}
	if (tag.element !== "invoke" || (tag.selfCloses && tag.attributes.size > 1)) return name;
	return fieldOf(schema, name) && !schemas.has(name) ? name : undefined;
}

function readFields({ text, tags, schemas }: Source, call: WrittenCall, first: number): WrittenCall {
	const schema = schemas.get(call.name);
	const fields = new Map<string, Value>();
	let end = call.end;
	let isSound = true;
	let index = first;
	for (let tag = tags[index]; tag?.start === skipSpace(text, end); tag = tags[++index]) {
		if (tag.closes && tag.whole && isParameter(tag)) {
			end = tag.end;
			continue;
		}
		const name = tag.closes ? undefined : fieldName(tag, schema, schemas);
		if (name === undefined) break;
		if (!tag.whole) return { ...call, end: tag.end };
		let value: Value | undefined;
		if (tag.selfCloses) {
			const raw = tag.attributes.get("value") ?? tag.attributes.get("string");
			const isOnlyFlag = !tag.attributes.has("value") && (raw === "true" || raw === "false");
			value = raw === undefined ? undefined : typedValue(schema, name, raw);
			if (isOnlyFlag && typeof value === "string") value = undefined;
			end = tag.end;
		} else {
			index = closerOf(text, tags, index) ?? -1;
			const closer = tags[index];
			if (!closer) return { ...call, end: text.length, unfinished: true };
			value = typedValue(schema, name, text.slice(tag.end, closer.start), tag.attributes.get("string"));
			end = closer.end;
		}
		if (value === undefined || fields.has(name)) isSound = false;
		else fields.set(name, value);
	}
	const after = skipSpace(text, end);
	const next = tags[index]?.start === after ? tags[index] : undefined;
	const isCutInTag = next ? !next.whole && next.end === text.length && next.element !== "invoke" : text[after] === "<";
	const isComplete = isSound && !isCutInTag && (fields.size > 0 || next?.closes === true);
	return { ...call, end, arguments: isComplete ? Object.fromEntries(fields) : undefined };
}
