// Expresses a change at a known place in the terms of Pi's `edit`, which finds its place by text.
import { lineEndingAt, type Splice, withLineFeeds } from "./splice.ts";

/**
 * The splice as an argument for Pi's `edit`, with just enough of its surroundings to be unique.
 * Undefined when the file is blank, or when `edit` would even out mixed line endings.
 */
export function anchoredEdit(content: string, splice: Splice): { oldText: string; newText: string } | undefined {
	const top = content.startsWith("\uFEFF") ? 1 : 0;
	if (splice.start < top) return undefined;
	const blurred = blur(content);
	for (let margin = 0; ; margin = margin * 4 || 16) {
		const start = wholeCharacter(content, Math.max(top, splice.start - margin), -1);
		const end = wholeCharacter(content, Math.min(content.length, splice.end + margin), 1);
		const oldText = content.slice(start, end);
		const needle = blur(oldText);
		if (needle && blurred.indexOf(needle, blurred.indexOf(needle) + 1) < 0) {
			const exact = content.slice(start, splice.start) + splice.text + content.slice(splice.end, end);
			const newText = withLineFeeds(exact);
			const keepsEndings = newText.replaceAll("\n", lineEndingAt(content, start)) === exact;
			return keepsEndings ? { oldText: withLineFeeds(oldText), newText } : undefined;
		}
		if (start === top && end === content.length) return undefined;
	}
}

/** Pi's `edit` counts look-alikes as duplicates. Text that is unique once blurred has none. */
function blur(text: string): string {
	return text.normalize("NFKC").replace(/[\s'"\-\u2010-\u201F\u2212]+/g, "");
}

/** Moves an offset out of the middle of a CRLF or a surrogate pair. */
function wholeCharacter(content: string, offset: number, direction: -1 | 1): number {
	const pair = content.slice(Math.max(0, offset - 1), offset + 1);
	return pair === "\r\n" || (pair.codePointAt(0) ?? 0) > 0xffff ? offset + direction : offset;
}
