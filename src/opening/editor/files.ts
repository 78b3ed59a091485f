// The editor's access to files. It goes through Pi's tools, so the user's gates and redactors
// apply, and the editor follows an extension that moves those tools elsewhere. The disk is asked
// only for what `read` cannot give, and is believed only where it agrees with `read`.
import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import { lstat, readFile, stat } from "node:fs/promises";
import { relative } from "node:path";
import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import { isPiTool } from "../../host/builtin-tools.ts";
import { editFoundNoFile, failureOf, type Page, pageOf } from "../../host/read-tool.ts";
import { isWithin } from "../../paths.ts";
import { quote } from "../../shell/quote.ts";

const MAX_LOCAL_BYTES = 64 * 2 ** 20;
/** Pi's `read` goes through the whole file for each page of 50 KB. */
const MAX_PAGED_BYTES = 2 * 2 ** 20;

/** The file that one call of the editor is about, and the session that it runs in. */
export interface Target {
	/** The session in which the tools are registered. */
	pi: ExtensionAPI;
	ctx: ExtensionToolContext;
	/** Absolute, as Pi's own tools would resolve it. */
	path: string;
	/** As the model wrote it. Another extension's tools may resolve it from another folder. */
	spelling: string;
	/** Where Pi's own tools would find it on this disk. */
	localPath: string;
}

type FileTool = "read" | "edit" | "write";

export function requireTool({ ctx }: Target, tool: string): void {
	if (ctx.tools.some(({ name }) => name === tool)) return;
	throw new Error(`The ${tool} tool is not available in this session.`);
}

/** The extension that provides a tool, or undefined for Pi's own. */
function ownerOf({ pi }: Target, tool: FileTool): string | undefined {
	return isPiTool(pi, tool) ? undefined : pi.getAllTools().find(({ name }) => name === tool)?.sourceInfo.path;
}

function callOnFile(target: Target, tool: FileTool, input: object) {
	requireTool(target, tool);
	return target.ctx.executeTool(tool, { path: ownerOf(target, tool) ? target.spelling : target.path, ...input });
}

function textOrThrow({ result, isError }: Awaited<ReturnType<typeof callOnFile>>): string {
	if (isError) throw new Error(contentText(result.content));
	return contentText(result.content);
}

export async function change(target: Target, tool: "edit" | "write", input: object): Promise<void> {
	textOrThrow(await callOnFile(target, tool, input));
}

/** Runs a command on the path, given as a shell word. Another shell may have the project elsewhere. */
export async function runShell(target: Target, commandOn: (path: string) => string): Promise<string> {
	const { pi, ctx, path } = target;
	requireTool(target, "bash");
	const word = quote(!isPiTool(pi, "bash") && isWithin(ctx.cwd, path) ? `./${relative(ctx.cwd, path)}` : path);
	return textOrThrow(await ctx.executeTool("bash", { command: commandOn(word) }));
}

/** Whether `write` would replace a file. */
export async function exists(target: Target): Promise<boolean> {
	const [reader, writer] = [ownerOf(target, "read"), ownerOf(target, "write")];
	// An extension that provides only some of the tools may have moved only those.
	if (reader && !writer) return lstat(target.localPath).then(Boolean, () => false);
	if (reader !== writer && ownerOf(target, "edit") === writer) {
		// An edit that matches nothing tells whether the file is there, and changes nothing.
		return !editFoundNoFile(await callOnFile(target, "edit", { edits: [{ oldText: randomUUID(), newText: "" }] }));
	}
	const failure = failureOf(await callOnFile(target, "read", { offset: 1 }));
	if (!failure || failure.isDirectory) return true;
	if (failure.isMissing) return false;
	// A gate, a permission or a lost connection may hide the file from `read`.
	return !/^missing$/m.test(await runShell(target, (path) => `test -e ${path} || echo missing`));
}

/** Throws unless the path is a directory or UTF-8 text. Pi's `edit` would corrupt other text. */
export async function readPage(target: Target, offset: number): Promise<Page | "directory"> {
	const outcome = await callOnFile(target, "read", { offset });
	const failure = failureOf(outcome);
	if (failure?.isDirectory) return "directory";
	if (failure) throw new Error(failure.isMissing ? `The path ${target.path} does not exist.` : failure.message);
	const page = pageOf(outcome.result, offset);
	// `read` turns bytes of another encoding into U+FFFD, which a sound file may hold too.
	const doubtful = page?.lines.filter((line) => line.includes("\0") || line.includes("\uFFFD")) ?? [];
	const local = doubtful.length > 0 ? await localText(target) : undefined;
	if (page && doubtful.every((line) => local?.includes(line))) return page;
	throw new Error(`${target.path} is not UTF-8 text, so it was left untouched.`);
}

/**
 * The whole text, to plan an edit on. Unless `mayWriteBack`, it may be redacted or another copy's,
 * so the change must go through `edit`, which checks it against the real file.
 */
export async function readWhole(target: Target): Promise<{ content: string; mayWriteBack: boolean }> {
	const first = await readPage(target, 1);
	if (first === "directory") throw new Error(`The path ${target.path} is a directory, which only \`view\` accepts.`);
	const [reader, writer] = [ownerOf(target, "read"), ownerOf(target, "write")];
	const local = await localText(target);
	const hasSameSize = local !== undefined && Buffer.byteLength(local) === first.bytesToEnd;
	const hasSameStart = local?.startsWith(first.lines.join("\n"));
	if (!reader && !writer && hasSameSize && hasSameStart) return { content: local, mayWriteBack: true };

	const content = await readOn(target, first);
	if (content !== undefined) {
		// `edit` has no text to hold on to in a blank file, so a far one is taken on trust.
		const isFarAndBlank = writer !== undefined && local === undefined && content.trim() === "";
		return { content, mayWriteBack: (content === local || isFarAndBlank) && (!writer || writer === reader) };
	}
	if (local && (first.bytesToEnd ? hasSameSize : hasSameStart)) return { content: local, mayWriteBack: false };
	throw new Error(`${target.path} is too large for the editor, or has too long a line. Use bash for it.`);
}

/** The first page and all that follow. Undefined if `read` cannot give them at a bearable cost. */
async function readOn(target: Target, first: Page): Promise<string | undefined> {
	let [page, text, lines] = [first, first.lines.join("\n"), first.lines.length];
	while (!page.isLast) {
		if (page.lines.length === 0 || text.length + (page.bytesToEnd ?? 0) > MAX_PAGED_BYTES) return undefined;
		const next = await readPage(target, lines + 1);
		if (next === "directory") return undefined;
		[page, text, lines] = [next, `${text}\n${next.lines.join("\n")}`, lines + next.lines.length];
	}
	return text;
}

/** The file at that path on this machine, if it is UTF-8 text. */
async function localText({ localPath: path }: Target): Promise<string | undefined> {
	const stats = await stat(path).catch(() => undefined);
	const bytes = stats?.isFile() && stats.size <= MAX_LOCAL_BYTES && (await readFile(path).catch(() => undefined));
	return bytes && isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}
