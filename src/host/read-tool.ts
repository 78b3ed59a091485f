// Makes sense of what Pi's `read` tool returns. Pi gives the length of a file that it cut short,
// and the cause of a failure, only as text. Where that text changes, a long file counts one line
// less and a failure is of unknown cause.
import type { AgentToolResult, ReadToolDetails } from "@earendil-works/pi-coding-agent";

/** A file from some line on, as far as one `read` goes. */
export interface Page {
	/** Perhaps redacted by another extension. Empty if the first line is over Pi's limit. */
	lines: string[];
	/** Of the whole file. A final newline counts as one more, empty, line. */
	totalLines: number;
	/** Set when the page is cut short: the bytes from its first line to the end of the file. */
	bytesToEnd?: number;
}

const CONTINUATION_NOTICE = /\n\[Showing lines \d+-\d+ of (\d+)[^\n]*\]$/;

/** Undefined for an image. */
export function pageOf({ content, details }: AgentToolResult<unknown>, offset: number): Page | undefined {
	// Further text blocks are other extensions' remarks.
	const [block] = content;
	if (block?.type !== "text" || content.some(({ type }) => type === "image")) return undefined;
	const cut = (details as ReadToolDetails | undefined)?.truncation;
	const lines = block.text.split("\n", cut?.outputLines);
	if (!cut) return { lines, totalLines: offset - 1 + lines.length };
	const totalLines = Number(CONTINUATION_NOTICE.exec(block.text)?.[1] ?? offset - 1 + cut.totalLines);
	return { lines, totalLines, bytesToEnd: cut.totalBytes };
}

/** Node's error codes reach us as text. Over SSH, a directory is reported in the words of `cat`. */
export function causeOfFailure(message: string): "missing" | "directory" | "unknown" {
	if (message.startsWith("ENOENT")) return "missing";
	return /^EISDIR|: Is a directory\s*$/.test(message) ? "directory" : "unknown";
}
