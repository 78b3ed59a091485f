// Reading and editing JSON with comments, so that a save changes only the keys that it names.
import { existsSync } from "node:fs";
import { access, constants, mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { withFileMutationQueue } from "@earendil-works/pi-coding-agent";
import jsonc from "jsonc-parser";
import { messageOf } from "../errors.ts";
import { realPathOf } from "../paths.ts";
import { isRecord } from "./as-meant.ts";
import { readTextFile } from "./text-file.ts";

/** Parses JSON as people type it: comments, trailing commas, or nothing at all. */
export function parseObject(text: string): Record<string, unknown> {
	const errors: jsonc.ParseError[] = [];
	const value: unknown = jsonc.parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
	const [error] = errors;
	if (error) {
		const lines = text.slice(0, error.offset).split(/\r\n?|\n/);
		const cause = jsonc.printParseErrorCode(error.error).replace(/\B(?=[A-Z])/g, " ");
		const column = (lines.at(-1)?.length ?? 0) + 1;
		throw new Error(`invalid JSON at line ${lines.length}, column ${column} (${cause.toLowerCase()})`);
	}
	if (value === undefined) return {};
	if (!isRecord(value)) throw new Error("it is not a JSON object");
	return { ...value };
}

/** Whether text that may not parse has this key outside its comments. */
export function mentionsKey(text: string, key: string): boolean {
	return new RegExp(`\\b${key}\\W?\\s*[:：=]`, "i").test(jsonc.stripComments(text));
}

/** The text of a file that a command is about to change. Throws if the file does not parse. */
export function editableText(path: string): string {
	try {
		const text = existsSync(path) ? readTextFile(path) : "{}\n";
		parseObject(text);
		return text;
	} catch (error) {
		throw new Error(`${path} was not changed: ${messageOf(error)}. Mend or delete it first.`);
	}
}

/**
 * Sets keys, or removes those given as undefined. An object is merged into the one that is there.
 * The file's other keys, comments and line endings are kept.
 */
export function saveKeys(path: string, changes: Record<string, unknown>): Promise<void> {
	return rewrite(path, () => withKeys(editableText(path), [], changes));
}

export function saveText(path: string, text: string): Promise<void> {
	return rewrite(path, () => text);
}

/** Atomic, and one Pi process at a time. The mode and a link, even a dangling one, survive. */
async function rewrite(path: string, newText: () => string): Promise<void> {
	const { default: writeFileAtomic } = await import("write-file-atomic");
	const { default: lockfile } = await import("proper-lockfile");
	const target = realPathOf(path);
	await mkdir(dirname(target), { recursive: true });
	// Otherwise a read-only folder would look like a lock that is taken, and be waited for.
	await access(dirname(target), constants.W_OK);
	// The retries outlast the 10 s after which the lock of a killed process counts as stale.
	const retries = { retries: 300, minTimeout: 10, maxTimeout: 50 };
	await withFileMutationQueue(target, async () => {
		const release = await lockfile.lock(target, { realpath: false, retries });
		try {
			await writeFileAtomic(target, newText());
		} finally {
			await release();
		}
	});
}

function withKeys(text: string, parent: string[], changes: Record<string, unknown>): string {
	return Object.entries(changes).reduce((edited, [key, value]) => withKey(edited, parent, key, value), text);
}

function withKey(text: string, parent: string[], key: string, value: unknown): string {
	const root = jsonc.parseTree(text);
	const properties = (root && jsonc.findNodeAtLocation(root, parent)?.children) ?? [];
	const found = properties.filter(({ children }) => children?.[0]?.value.toLowerCase() === key.toLowerCase());
	// Of a repeated key the last one counts, and `modify` would change the first.
	const [unwanted] = value === undefined ? found : found.slice(0, -1);
	if (unwanted) return withKey(withoutProperty(text, unwanted), parent, key, value);
	if (value === undefined) return text;
	const [writtenKey, writtenValue] = found[0]?.children ?? [];
	const path = [...parent, writtenKey?.value ?? key];
	if (isRecord(value) && writtenValue?.type === "object") return withKeys(text, path, value);
	const formattingOptions = { insertSpaces: !/^\t/m.test(text), tabSize: 2 };
	return jsonc.applyEdits(text, jsonc.modify(text, path, value, { formattingOptions }));
}

/** Cuts the property and one comma. `modify` would cut comments too, and can leave a comma. */
function withoutProperty(text: string, property: jsonc.Node): string {
	const siblings = property.parent?.children ?? [];
	const previous = siblings[siblings.indexOf(property) - 1];
	const comma = commaAfter(text, property) ?? (previous && commaAfter(text, previous));
	const start = property.offset - (/\r?\n[ \t]*$/.exec(text.slice(0, property.offset))?.[0].length ?? 0);
	const end = property.offset + property.length;
	// If more follows on this line, keep the line break: a comment may end the line above.
	const isAlone = /^[ \t]*,?[ \t]*\r?\n/.test(text.slice(end));
	const offset = isAlone ? start : property.offset;
	const cuts = [{ offset, length: end - offset }, ...(comma === undefined ? [] : [{ offset: comma, length: 1 }])];
	return jsonc.applyEdits(
		text,
		cuts.map((cut) => ({ ...cut, content: "" })),
	);
}

function commaAfter(text: string, node: jsonc.Node): number | undefined {
	const scanner = jsonc.createScanner(text, true);
	scanner.setPosition(node.offset + node.length);
	scanner.scan();
	return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}
