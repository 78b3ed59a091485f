import { isUtf8 } from "node:buffer";
import type { Stats } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionToolContext } from "@earendil-works/pi-coding-agent";

const MAX_BYTES = 64 * 1024 * 1024;

export function requireTool(ctx: ExtensionToolContext, tool: string): void {
	if (!ctx.tools.some(({ name }) => name === tool))
		throw new Error(`The ${tool} tool is not available in this session.`);
}

/** Runs one of Pi's tools, so that the user's gates and overrides apply. Throws its error. */
export async function throughPi(ctx: ExtensionToolContext, tool: "read" | "edit" | "write", input: object) {
	requireTool(ctx, tool);
	const { result, isError } = await ctx.executeTool(tool, input, { signal: ctx.signal });
	if (isError) throw new Error(contentText(result.content));
	return result;
}

export async function statExisting(path: string): Promise<Stats> {
	try {
		return await stat(path);
	} catch (error) {
		if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
		throw new Error(`The path ${path} does not exist.`);
	}
}

/** The whole file, BOM included. Pi's `read` would cut it short and decode other encodings lossily. */
export async function readWhole(path: string): Promise<string> {
	const stats = await statExisting(path);
	if (stats.isDirectory()) throw new Error(`The path ${path} is a directory, which only \`view\` accepts.`);
	if (!stats.isFile()) throw new Error(`${path} is not a regular file.`);
	if (stats.size > MAX_BYTES) throw new Error(`${path} is larger than the editor's limit of 64 MB. Use bash for it.`);
	const bytes = await readFile(path);
	if (!isUtf8(bytes) || bytes.includes(0)) throw new Error(`${path} is not UTF-8 text, so it was left untouched.`);
	return bytes.toString();
}

/** How many line feeds lie in the range. */
export function countLineFeeds(text: string, start = 0, end = text.length): number {
	let count = 0;
	for (let at = text.indexOf("\n", start); at >= 0 && at < end; at = text.indexOf("\n", at + 1)) count++;
	return count;
}
