// Makes sense of what `read` and `edit` return. Pi gives the length of a file that it cut short,
// and the cause of a failure, only as text. Where that text changes, the length and the cause are
// unknown, and a file that may exist is taken to exist.
import type { AgentToolCallOutcome } from "@earendil-works/pi-agent-core";
import { contentText } from "@earendil-works/pi-ai";
import { type AgentToolResult, DEFAULT_MAX_BYTES, type ReadToolDetails } from "@earendil-works/pi-coding-agent";
import { holdsImage } from "../branch/entries.ts";

/** A file from some line on, as far as one `read` goes. */
export interface Page {
	/** Perhaps redacted by another extension. Empty if the first line is over Pi's limit. */
	lines: string[];
	isLast: boolean;
	/** Of the whole file, if known. A final newline counts as one more, empty, line. */
	totalLines?: number;
	/** From the page's first line to the end of the file. Pi tells this when it cuts a page short. */
	bytesToEnd?: number;
}

const CONTINUATION_NOTICE = /\n\[Showing lines \d+-\d+ of (\d+)[^\n]*\]$/;
/** How another extension's `read` may end a page: a broken line, a blank one and a notice. */
const OTHER_NOTICE = /\n\n\[[^\n]*\]$/;

/** Undefined for an image. */
export function pageOf({ content, details }: AgentToolResult<unknown>, offset: number): Page | undefined {
	// Further text blocks are other extensions' remarks.
	const [block] = content;
	if (block?.type !== "text" || holdsImage(content)) return undefined;
	const cut = (details as ReadToolDetails | undefined)?.truncation;
	const lines = block.text.split("\n", cut?.outputLines);
	if (cut) {
		const totalLines = Number(CONTINUATION_NOTICE.exec(block.text)?.[1]) || undefined;
		return { lines, isLast: false, totalLines, bytesToEnd: cut.totalBytes };
	}
	const isCut = Buffer.byteLength(block.text) > DEFAULT_MAX_BYTES && OTHER_NOTICE.test(block.text);
	if (isCut) return { lines: lines.slice(0, -3), isLast: false };
	return { lines, isLast: true, totalLines: offset - 1 + lines.length };
}

/** Why a `read` failed. Pi's `tool-override.ts` example marks a failure only in its details. */
export function failureOf({ result, isError }: AgentToolCallOutcome) {
	const { error, blocked } = (result.details ?? {}) as { error?: unknown; blocked?: unknown };
	if (!isError && !error && !blocked) return undefined;
	const message = contentText(result.content);
	// Node's error codes reach us as text. Over SSH, a directory is reported in the words of `cat`.
	return {
		message,
		isMissing: /^ENOENT|: ENOENT: /.test(message),
		isDirectory: /^EISDIR|: EISDIR: |: Is a directory\s*$/.test(message),
	};
}

/** Whether an `edit` failed because it could not open the file, and not over the text. */
export function editFoundNoFile({ result }: AgentToolCallOutcome): boolean {
	return contentText(result.content).startsWith("Could not edit file");
}
