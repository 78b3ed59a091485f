// Finds the blocks of a message that are not its author's request: skills, files and code fences.
/** Tags in which Pi and editors wrap material that is not the user's request. */
const CONTEXT_TAGS = `skill file files attachment attachments attached_files additional_data context environment_context
	environment_details editor_context ide_selection ide_opened_file ide_diagnostics selection system-reminder
	system_reminder user_instructions file_content file_contents code_selection terminal_selection document
	local-command-stdout script style template svg html`.split(/\s+/);

const OPENER = /<([a-z][\w-]{2,24})(?:>| [^<>\n]{0,500}>)|`{3,12}|~{3,12}/g;

const IMAGE_FILE = /\.(?:png|jpe?g|gif|webp)">$/i;

/** Editors that send their state first put the request under a heading of this form. */
const REQUEST_HEADING = /^#{1,3} My request(?: for \w{1,20})?:/m;

export interface Blocks {
	/** The text outside every block, with `[image]` for an attached image. */
	loose: string;
	/** The content of each code fence. */
	fenced: string[];
}

/** Sets context blocks and code fences apart from the rest, in linear time. */
export function splitBlocks(text: string): Blocks {
	const fenced: string[] = [];
	const unclosed = new Set<string>();
	let loose = "";
	let from = 0;
	OPENER.lastIndex = 0;
	for (let match = OPENER.exec(text); match; match = OPENER.exec(text)) {
		const tag = match[1];
		if (tag && !CONTEXT_TAGS.includes(tag)) continue;
		const closer = tag ? `</${tag}>` : match[0];
		const start = OPENER.lastIndex;
		const end = findCloser(text, closer, start, unclosed);
		// An unclosed tag is a word in a sentence; an unclosed fence runs to the end.
		if (end < 0 && tag) continue;
		if (!tag) fenced.push(text.slice(start, end < 0 ? undefined : end));
		loose += `${text.slice(from, match.index)}${tag && IMAGE_FILE.test(match[0]) ? "[image]" : ""}\n`;
		from = end < 0 ? text.length : end + closer.length;
		OPENER.lastIndex = from;
	}
	return { loose: afterEditorState(loose + text.slice(from)), fenced };
}

/** A block that opens with a line break closes at the start of a line, so its content may mention the closer. */
function findCloser(text: string, closer: string, start: number, unclosed: Set<string>): number {
	const ownLine = closer.startsWith("<") && text[start] === "\n";
	for (const needle of ownLine ? [`\n${closer}`, closer] : [closer]) {
		if (unclosed.has(needle)) continue;
		const at = text.indexOf(needle, start);
		if (at >= 0) return at + needle.length - closer.length;
		unclosed.add(needle);
	}
	return -1;
}

function afterEditorState(text: string): string {
	const heading = REQUEST_HEADING.exec(text);
	return heading ? text.slice(heading.index + heading[0].length) : text;
}
