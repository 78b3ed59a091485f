// Splits an agent file into its fields and its body. Other harnesses read frontmatter line by
// line, so many files in use are not valid YAML as a whole. Each key is therefore read on its own.
import { parseFrontmatter } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../errors.ts";

export interface Field {
	key: string;
	/** Everything after the colon, to the next key. */
	text: string;
}

const FRONTMATTER = /^---.*\n([\s\S]*?)\n---+/;

/**
 * Most values are a line of plain words, and the YAML parser would only slow start-up. This also
 * admits `tools: *`, which is in common use though YAML takes a leading * for a reference.
 */
const PLAIN_TEXT = /^(?!(?:null|true|false)$)[a-z*](?:[\w ,./*()-]|:(?=\S))*$/i;

/** Undefined for a file with no frontmatter. */
export function splitFrontmatter(file: string): { fields: Field[]; body: string } | undefined {
	// Text copied from a web page has no-break spaces, which YAML does not take for spaces.
	const text = file.trimStart().replace(/\r\n?/g, "\n").replaceAll("\u00a0", " ");
	const [whole, head = ""] = FRONTMATTER.exec(text) ?? [];
	const indent = /^([ \t]*)[^\s#]/m.exec(head)?.[1] ?? "";
	const keyLine = new RegExp(`^(?:${indent})?["']?([\\p{L}_$][\\p{L}\\p{N}_$. -]{0,63})["']?[:：]`, "gmu");
	const [, ...parts] = head.split(keyLine);
	if (!whole || parts.length === 0) return undefined;
	const fields = parts.flatMap((key, at) => (at % 2 === 0 ? [{ key: key.trim(), text: parts[at + 1] ?? "" }] : []));
	return { fields, body: text.slice(whole.length).trim() };
}

/** A field's value as YAML reads it. Throws the cause if it cannot. */
export function yamlValue({ key, text }: Field): unknown {
	if (PLAIN_TEXT.test(text.trim())) return text.trim();
	try {
		return parseFrontmatter(`---\nvalue: ${text.replace(/^\t+/gm, (tabs) => "  ".repeat(tabs.length))}\n---`)
			.frontmatter.value;
	} catch (error) {
		const [cause] = messageOf(error).split(/ at line|\n/, 1);
		throw new Error(`its frontmatter is not valid YAML at "${key}": ${cause}`);
	}
}

/** A field that is prose, where a colon, a # or a backtick is no syntax. */
export function proseValue(field: Field): string {
	const text = field.text.replace(/\n#.*/g, "").trim();
	try {
		const value = /^["'|>]/.test(text) ? yamlValue(field) : text;
		return String(value).trim();
	} catch {
		return text;
	}
}

/** What look like keys on the lines that continue a plain value, as after a stray space. */
export function keysIndentedUnder({ text }: Field): string[] {
	return /^[ \t]*[^\s#|>"'[{]/.test(text) ? (text.match(/(?<=\n[ \t]{1,8})[\w-]+(?=:)/g) ?? []) : [];
}
