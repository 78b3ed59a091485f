// The editor's `view`: a file with numbered lines, or two levels of a directory.
import { resolve } from "node:path";
import type { Page } from "../../host/read-tool.ts";
import { readPage, runShell, type Target } from "./files.ts";

const MAX_CHARACTERS = 16_000;
const CLIP_MARK =
	"<response clipped><NOTE>This is only the beginning. " +
	"Find the lines you need with `grep -n`, then view that range.</NOTE>";

/** Prints `./file` and `./folder/`. Pi's shell would keep the end of a longer list. */
const LIST_FOLDER =
	"find . -mindepth 1 -maxdepth 2 \\( -name '.*' -o -name node_modules -o -name __pycache__ \\) -prune " +
	"-o -type d -exec ls -dp {} + -o -print 2>/dev/null | LC_ALL=C sort | head -c 48000 | head -n 1900";

export async function view(target: Target, range: number[] | undefined): Promise<string> {
	const invalid = (cause: string) => new Error(`Invalid \`view_range\` [${range?.join(", ")}]: ${cause}.`);
	const [first = 1, last = -1] = range ?? [];
	if (range && range.length !== 2) throw invalid("it must be two integers");
	if (first < 1) throw invalid("its start must be 1 or more");
	if (last !== -1 && last < first) throw invalid("its end comes before its start");

	const page = await readPage(target, first);
	if (page === "directory" && range) throw invalid("`path` is a directory");
	if (page === "directory") return listFolder(target);
	const { totalLines = Infinity } = page;
	if (last > totalLines) throw invalid(`its end is past the file's ${totalLines} lines`);
	const header = `Content of ${target.path} with line numbers${page.totalLines ? ` (a total of ${totalLines} lines)` : ""}`;
	const rows = numbered(page, first, last === -1 ? totalLines : last);
	return `${header}${range ? ` with view_range=[${range.join(", ")}]` : ""}:\n${rows}\n`;
}

function numbered({ lines }: Page, first: number, last: number): string {
	const rows = lines
		.slice(0, last - first + 1)
		.map((line, index) => `${String(first + index).padStart(6)}  ${line.replace(/^\uFEFF|\r$/g, "")}`);
	return clip(rows.join("\n"), first + rows.length <= last);
}

/** Pi's `ls` and `find` would do, but extensions that move the shell leave those two behind. */
async function listFolder(target: Target): Promise<string> {
	const output = await runShell(target, (path) => `(cd ${path} && ${LIST_FOLDER})`);
	const names = ["./", ...output.split("\n").filter((line) => line.startsWith("./"))];
	const rows = names.map((name) => `${name.endsWith("/") ? "d" : "f"}\t${resolve(target.path, name)}`);
	const title = `Files and directories up to 2 levels deep in ${target.path}`;
	return `${title}, without hidden items, node_modules and __pycache__:\n${clip(rows.join("\n"))}\n`;
}

function clip(text: string, isCutShort = false): string {
	const isWhole = !isCutShort && text.length <= MAX_CHARACTERS;
	return isWhole ? text : text.slice(0, MAX_CHARACTERS).toWellFormed() + CLIP_MARK;
}
