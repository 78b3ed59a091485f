// Turns `str_replace` and `insert` into one kind of change to a text, keeping its line endings.

/** A change to a file's text: what lies from `start` to `end` becomes `text`. */
export interface Splice {
	start: number;
	end: number;
	text: string;
}

const LISTED_MATCHES = 50;

/** Replaces the only match. Any line ending matches, since a model always writes LF. */
export function replacement(content: string, oldText: string, newText: string, path: string): Splice {
	const plain = withLineFeeds(content);
	const wanted = withLineFeeds(oldText);
	const matches: number[] = [];
	for (let at = plain.indexOf(wanted); at >= 0 && matches.length < LISTED_MATCHES; ) {
		matches.push(at);
		at = plain.indexOf(wanted, at + wanted.length);
	}
	const [at] = matches;
	if (at === undefined)
		throw new Error(`Nothing was replaced: old_str \`${oldText}\` did not appear verbatim in ${path}.`);
	if (matches.length > 1) {
		let line = 1;
		const lines = matches.map((offset, index) => {
			line += countLineFeeds(plain, matches[index - 1], offset);
			return line;
		});
		throw new Error(
			`Nothing was replaced: multiple occurrences of old_str \`${oldText}\`, in lines [${lines.join(", ")}]. Make it unique.`,
		);
	}
	return withLocalEndings(content, originalOffset(content, at), originalOffset(content, at + wanted.length), newText);
}

/** New lines after line `line`; 0 is the top. A final newline counts as one more, empty, line. */
export function insertion(content: string, line: number, text: string): Splice {
	const total = countLineFeeds(content) + 1;
	if (line < 0 || line > total) throw new Error(`Invalid \`insert_line\` ${line}: it must be within [0, ${total}].`);
	if (line === total) return withLocalEndings(content, content.length, content.length, `\n${text}`);
	let offset = content.startsWith("\uFEFF") ? 1 : 0;
	for (let passed = 0; passed < line; passed++) offset = content.indexOf("\n", offset) + 1;
	return withLocalEndings(content, offset, offset, `${text}\n`);
}

export function applySplice(content: string, { start, end, text }: Splice): string {
	return content.slice(0, start) + text + content.slice(end);
}

export function withLineFeeds(text: string): string {
	return text.replace(/\r\n?/g, "\n");
}

/** The ending of the line at `offset`, or of the one before if that line has none. */
export function lineEndingAt(content: string, offset: number): string {
	const ahead = content.indexOf("\n", offset);
	const lineFeed = ahead >= 0 ? ahead : content.lastIndexOf("\n");
	if (lineFeed < 0) return content.includes("\r") ? "\r" : "\n";
	return content[lineFeed - 1] === "\r" ? "\r\n" : "\n";
}

function withLocalEndings(content: string, start: number, end: number, text: string): Splice {
	return { start, end, text: withLineFeeds(text).replaceAll("\n", lineEndingAt(content, start)) };
}

/** Maps an offset in the text with LF endings back: each CRLF before it is one character longer. */
function originalOffset(content: string, offset: number): number {
	let original = offset;
	for (let at = content.indexOf("\r\n"); at >= 0 && at < original; at = content.indexOf("\r\n", at + 2)) original++;
	return original;
}

function countLineFeeds(text: string, start = 0, end = text.length): number {
	let count = 0;
	for (let at = text.indexOf("\n", start); at >= 0 && at < end; at = text.indexOf("\n", at + 1)) count++;
	return count;
}
