import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { contentText } from "@earendil-works/pi-ai";
import type { ExtensionToolContext, ReadToolDetails } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../errors.ts";
import { countLineFeeds, readWhole, statExisting, throughPi } from "./files.ts";

const MAX_CHARACTERS = 16_000;
const CLIP_MARK =
	"<response clipped><NOTE>This is only the beginning. Find the lines you need with `grep -n`, then view that range.</NOTE>";

export async function view(ctx: ExtensionToolContext, path: string, range: number[] | undefined): Promise<string> {
	if (!(await statExisting(path)).isDirectory()) return viewFile(ctx, path, range);
	if (range) throw new Error("`view_range` is not allowed when `path` is a directory.");
	// Pi's `read` cannot list a directory, but asking it lets a gate refuse.
	await throughPi(ctx, "read", { path }).catch((error) => {
		if (!messageOf(error).includes("EISDIR")) throw error;
	});
	const rows = [{ path, isDirectory: true }, ...(await entriesUnder(path, 2))]
		.sort((a, b) => (a.path < b.path ? -1 : 1))
		.map((entry) => `${entry.isDirectory ? "d" : "f"}\t${entry.path}`);
	return `Files and directories up to 2 levels deep in ${path}, without hidden items, node_modules and __pycache__:\n${clip(rows.join("\n"))}\n`;
}

async function entriesUnder(folder: string, depth: number): Promise<{ path: string; isDirectory: boolean }[]> {
	const entries = (await readdir(folder, { withFileTypes: true }))
		.filter(({ name }) => !name.startsWith(".") && name !== "node_modules" && name !== "__pycache__")
		.map((entry) => ({ path: join(folder, entry.name), isDirectory: entry.isDirectory() }));
	const folders = depth > 1 ? entries.filter(({ isDirectory }) => isDirectory) : [];
	// A folder that cannot be read is still listed, with nothing under it.
	const below = await Promise.all(folders.map(({ path }) => entriesUnder(path, depth - 1).catch(() => [])));
	return [...entries, ...below.flat()];
}

async function viewFile(ctx: ExtensionToolContext, path: string, range: number[] | undefined): Promise<string> {
	const total = countLineFeeds(await readWhole(path)) + 1;
	const [first, last] = range ? checkRange(range, total) : [1, total];
	const wanted = last - first + 1;
	// The text comes from Pi's `read`, so whatever an extension redacts there stays redacted.
	const result = await throughPi(ctx, "read", { path, offset: first, limit: wanted });
	const truncation = (result.details as ReadToolDetails | undefined)?.truncation;
	const rows = contentText(result.content)
		.replace(/^\uFEFF/, "")
		.split(/\r?\n/, truncation ? Math.max(truncation.outputLines, 1) : wanted)
		.map((line, index) => `${String(first + index).padStart(6)}  ${line}`);
	const header = `Content of ${path} with line numbers (a total of ${total} lines)`;
	return `${header}${range ? ` with view_range=[${range.join(", ")}]` : ""}:\n${clip(rows.join("\n"), truncation?.truncated)}\n`;
}

function checkRange(range: number[], total: number): [number, number] {
	const invalid = (cause: string) => new Error(`Invalid \`view_range\` [${range.join(", ")}]: ${cause}.`);
	const [first, last] = range;
	if (first === undefined || last === undefined || range.length > 2) throw invalid("it must be two integers");
	if (first < 1 || first > total) throw invalid(`its start must be within [1, ${total}]`);
	if (last > total) throw invalid(`its end is past the file's ${total} lines`);
	if (last !== -1 && last < first) throw invalid("its end comes before its start");
	return [first, last === -1 ? total : last];
}

function clip(text: string, isCutShort = false): string {
	return isCutShort || text.length > MAX_CHARACTERS ? text.slice(0, MAX_CHARACTERS).toWellFormed() + CLIP_MARK : text;
}
