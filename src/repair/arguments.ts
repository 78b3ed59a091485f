// Mends arguments that have only one sensible reading, such as another harness's field names.
import type { Tool } from "@earendil-works/pi-ai";
import { type Arguments, fieldOf, isRecord, parseJson, type Schema, typesOf, type Value, validated } from "./schema.ts";

const WRAPPERS = ["arguments", "args", "parameters", "params", "input"];

/** What different harnesses call the same field. */
const SYNONYMS = [
	["command", "cmd"],
	["path", "file_path", "filePath"],
	["oldText", "old_str", "old_string", "oldString", "old_text"],
	["newText", "new_str", "new_string", "newString", "new_text"],
	["content", "file_text"],
];

interface Mended {
	arguments: Arguments;
	/** What was changed, in words. */
	changes: string[];
}

const wrapperIn = (schema: Schema, args: Arguments) =>
	WRAPPERS.find((name) => Object.hasOwn(args, name) && !fieldOf(schema, name));

function unwrap(tool: Tool, args: Arguments, changes: string[]): Arguments {
	const schema: Schema = tool.parameters;
	const wrapper = wrapperIn(schema, args);
	if (!wrapper || changes.length > 2) return args;
	const { [wrapper]: value, ...beside } = args;
	if (beside.name === tool.name && !fieldOf(schema, "name")) delete beside.name;
	const inner = typeof value === "string" ? parseJson(value) : value;
	if (!isRecord(inner)) return args;
	// A call that is whole without the wrapper, or contradicts it, has no single reading.
	const names = Object.keys(beside);
	const isClear = names.every((name) => fieldOf(schema, name) && !Object.hasOwn(inner, name));
	if (!isClear || (names.length > 0 && validated(tool, beside))) return args;
	changes.push(`unwrapped "${wrapper}"`);
	return unwrap(tool, { ...inner, ...beside }, changes);
}

/** `{ "arguments": "cat a.txt" }` holds the value of the one required field that is missing. */
function fillRequired(schema: Schema, args: Arguments, changes: string[]): Arguments {
	const [missing, ...others] = (schema.required ?? []).filter((name) => !Object.hasOwn(args, name));
	const wrapper = wrapperIn(schema, args);
	if (!missing || others.length > 0 || !wrapper) return args;
	const { [wrapper]: value, ...rest } = args;
	// Broken JSON is not a command.
	if (typeof value !== "string" || /^\s*(?:[{[]\s*["'{\\]|\{\s*\w+\s*:|$)/.test(value)) return args;
	changes.push(`${wrapper} as ${missing}`);
	return { ...rest, [missing]: value };
}

/** `[a.md](a.md)` and `src/[a.md](http://a.md)`, as a chat window would link a file's name. */
function unlinked(path: string): string {
	return path.replace(/\[`?([^[\]`]+)`?\]\(((?:[^()]|\([^()]*\))+)\)/g, (link, label: string, url: string) => {
		const target = url.replace(/^(?:https?|file):\/\/|^\.\/|\/$/g, "").replaceAll("%20", " ");
		if (target === label.replace(/^\.\/|\/$/g, "")) return label;
		return link === path && !url.startsWith("http") && target.endsWith(`/${label}`) ? target : link;
	});
}

/** Drops an optional number or flag that is blank, and takes paths out of links. */
function mendValues(schema: Schema, args: Arguments, changes: string[]): Arguments {
	const fields = Object.entries(args).flatMap(([name, value]): [string, Value][] => {
		const types = typesOf(fieldOf(schema, name));
		if (typeof value !== "string" || types.length === 0) return [[name, value]];
		if (
			/^\s*(?:null|none|undefined)?\s*$/i.test(value) &&
			!types.includes("string") &&
			!schema.required?.includes(name)
		) {
			changes.push(`dropped the blank ${name}`);
			return [];
		}
		const meant = /path$|^(?:file|dir|cwd)$/i.test(name) ? unlinked(value) : value;
		if (meant !== value) changes.push(`took ${name} out of a link`);
		return [[name, meant]];
	});
	return Object.fromEntries(fields);
}

export const synonymsOf = (name: string) => SYNONYMS.find((names) => names.includes(name)) ?? [];

/** The one declared field that `name` can stand for, unless the call gives that field twice. */
function meaningOf(name: string, schema: Schema, args: Arguments): string | undefined {
	const declared = synonymsOf(name).filter((synonym) => fieldOf(schema, synonym));
	const given = synonymsOf(name).filter((synonym) => Object.hasOwn(args, synonym));
	return declared.length === 1 && given.length === 1 ? declared[0] : undefined;
}

function rename(schema: Schema, args: Arguments, changes: string[]): Arguments {
	const fields = Object.entries(args).map(([name, value]) => {
		const meant = meaningOf(name, schema, args) ?? name;
		if (meant !== name) changes.push(`${name} as ${meant}`);
		const items = fieldOf(schema, meant)?.items;
		if (!items?.properties) return [meant, value];
		const list = typeof value === "string" ? parseJson(value) : isRecord(value) ? [value] : value;
		if (!Array.isArray(list)) return [meant, value];
		return [meant, list.map((item) => (isRecord(item) ? rename(items, item, changes) : item))];
	});
	return Object.fromEntries(fields);
}

/** Moves loose fields into the one missing list whose items declare them, such as `edits`. */
function gather(schema: Schema, args: Arguments): Arguments {
	const loose = Object.keys(args).filter((name) => !fieldOf(schema, name));
	const homes = Object.entries(schema.properties ?? {}).flatMap(([list, { items }]) => {
		const names = items && !Object.hasOwn(args, list) ? loose.filter((name) => meaningOf(name, items, args)) : [];
		return names.length > 0 ? [{ list, names }] : [];
	});
	const [home] = homes;
	if (!home || homes.length > 1) return args;
	const fields = Object.entries(args);
	const item = Object.fromEntries(fields.filter(([name]) => home.names.includes(name)));
	return { ...Object.fromEntries(fields.filter(([name]) => !home.names.includes(name))), [home.list]: [item] };
}

/**
 * The one reading of `args` that fits the tool, if there is one. `changes` is empty when the tool
 * understands the call as it is. An undeclared field is renamed only to fill a missing one.
 */
export function readArguments(tool: Tool, args: Arguments): Mended | undefined {
	const schema: Schema = tool.parameters;
	const takesAnyField = !schema.properties || Boolean(schema.additionalProperties);
	if (takesAnyField && validated(tool, args)) return { arguments: args, changes: [] };
	const changes: string[] = [];
	const renamed = rename(schema, gather(schema, unwrap(tool, args, changes)), changes);
	const mended = mendValues(schema, fillRequired(schema, renamed, changes), changes);
	if (validated(tool, mended)) return { arguments: mended, changes: [...new Set(changes)] };
	return validated(tool, args) && { arguments: args, changes: [] };
}
