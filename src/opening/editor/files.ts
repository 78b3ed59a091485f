// The editor's access to files. It goes through Pi's tools, so the user's gates and redactors
// apply, and the editor follows an extension that moves those tools elsewhere. Only with Pi's own
// tools is the disk asked too, for what `read` cannot give: a large file whole, and exact bytes.
import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { relative } from "node:path";
import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import { isPiTool } from "../../host/builtin-tools.ts";
import { isWithin } from "../../host/paths.ts";
import { causeOfFailure, type Page, pageOf } from "../../host/read-tool.ts";
import { quote } from "../../shell/quote.ts";

const MAX_LOCAL_MB = 64;
/** Pi's `read` goes through the whole file for each page of 50 KB. */
const MAX_PAGED_MB = 2;

/** The absolute path that one call of the editor is about, and the session that it runs in. */
export interface Target {
	pi: ExtensionAPI;
	ctx: ExtensionToolContext;
	path: string;
}

export function requireTool({ ctx }: Target, tool: string): void {
	if (ctx.tools.some(({ name }) => name === tool)) return;
	throw new Error(`The ${tool} tool is not available in this session.`);
}

/** Runs one of Pi's tools, and throws its error. */
export async function runTool(target: Target, tool: "edit" | "write" | "bash", input: object): Promise<string> {
	requireTool(target, tool);
	const { result, isError } = await target.ctx.executeTool(tool, input);
	if (isError) throw new Error(contentText(result.content));
	return contentText(result.content);
}

/** The path as a shell word. Another extension's shell may have the project elsewhere. */
export function shellPath({ pi, ctx, path }: Target): string {
	return quote(!isPiTool(pi, "bash") && isWithin(ctx.cwd, path) ? `./${relative(ctx.cwd, path)}` : path);
}

async function read(target: Target, offset: number) {
	requireTool(target, "read");
	const { result, isError } = await target.ctx.executeTool("read", { path: target.path, offset });
	const message = contentText(result.content);
	return { result, failure: isError ? { message, cause: causeOfFailure(message) } : undefined };
}

export async function exists(target: Target): Promise<boolean> {
	const { failure } = await read(target, 1);
	if (failure?.cause !== "unknown") return failure?.cause !== "missing";
	// A gate, a permission or a lost connection may hide a file that `write` would replace.
	const command = `test -e ${shellPath(target)} || echo missing`;
	return !/^missing$/m.test(await runTool(target, "bash", { command }));
}

/** Throws unless the path is a directory or UTF-8 text. Pi's `edit` would corrupt other text. */
export async function readPage(target: Target, offset: number): Promise<Page | "directory"> {
	const { result, failure } = await read(target, offset);
	if (failure?.cause === "directory") return "directory";
	if (failure?.cause === "missing") throw new Error(`The path ${target.path} does not exist.`);
	if (failure) throw new Error(failure.message);
	const page = pageOf(result, offset);
	const holds = (character: string) => page?.lines.some((line) => line.includes(character));
	// `read` turns bytes of another encoding into U+FFFD, which a sound file may hold too.
	if (!page || holds("\0") || (holds("\uFFFD") && (await localText(target)) === undefined)) {
		throw new Error(`${target.path} is not UTF-8 text, so it was left untouched.`);
	}
	return page;
}

/** The whole file. Unless `isExact`, it may have been redacted and must not be written back. */
export async function readWhole(target: Target): Promise<{ content: string; isExact: boolean }> {
	const local = await localText(target);
	let lines: string[] = [];
	for (;;) {
		const page = await readPage(target, lines.length + 1);
		if (page === "directory") throw new Error(`The path ${target.path} is a directory, which only \`view\` accepts.`);
		if (local && lines.length === 0 && Buffer.byteLength(local) === page.bytesToEnd) {
			return { content: local, isExact: true };
		}
		lines = lines.concat(page.lines);
		if (page.bytesToEnd === undefined) break;
		if (page.lines.length === 0 || page.bytesToEnd > MAX_PAGED_MB * 2 ** 20) {
			throw new Error(`${target.path} is too large for the editor, or has too long a line. Use bash for it.`);
		}
	}
	const content = lines.join("\n");
	return { content, isExact: local === undefined ? content.trim() === "" : content === local };
}

/** The file on this machine, if it is UTF-8 text and Pi's own tools are the ones that act on it. */
async function localText({ pi, path }: Target): Promise<string | undefined> {
	if (!["read", "edit", "write"].every((tool) => isPiTool(pi, tool))) return undefined;
	const stats = await stat(path).catch(() => undefined);
	if (!stats?.isFile() || stats.size > MAX_LOCAL_MB * 2 ** 20) return undefined;
	const bytes = await readFile(path);
	return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}
