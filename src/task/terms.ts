import { DEFECTS } from "./words/defects.ts";
import { GRAMMAR } from "./words/grammar.ts";
import { SUBJECTS } from "./words/subjects.ts";
import { simplify } from "./words/traditional.ts";
import { TURNS } from "./words/turns.ts";
import { VERBS } from "./words/verbs.ts";

const LISTS = { ...VERBS, ...GRAMMAR, ...DEFECTS, ...SUBJECTS, ...TURNS };

export type Tag = keyof typeof LISTS;

/** A word, a listed phrase or a punctuation mark, with the lists that hold it. */
export interface Term {
	text: string;
	tags: readonly Tag[];
}

const TOKEN = /§?[a-z0-9]+|[\u4e00-\u9fff]|[.,;:!?\n]/g;
const HAN = /[\u4e00-\u9fff]/;
const LONGEST_PHRASE = 5;

let english: Map<string, Tag[]> | undefined;
let chinese: Map<string, Tag[]> | undefined;

/** Each list holds its English phrases before its Chinese ones, so a language is indexed only once it is met. */
function buildLexicon(ofChinese: boolean): Map<string, Tag[]> {
	const built = new Map<string, Tag[]>();
	for (const tag of Object.keys(LISTS) as Tag[]) {
		const list = LISTS[tag];
		const found = list.search(HAN);
		const border = found < 0 ? list.length : found;
		const alone = [tag];
		for (const phrase of (ofChinese ? list.slice(border) : list.slice(0, border)).split(/,\s+/)) {
			if (phrase) built.set(phrase, built.get(phrase)?.concat(tag) ?? alone);
		}
	}
	return built;
}

export function tagsOf(phrase: string): readonly Tag[] | undefined {
	if (isChinese(phrase)) chinese ??= buildLexicon(true);
	else english ??= buildLexicon(false);
	return (isChinese(phrase) ? chinese : english)?.get(phrase);
}

export function isChinese(text: string): boolean {
	return text.charCodeAt(0) >= 0x4e00;
}

export function has(term: Term | undefined, ...tags: Tag[]): boolean {
	return term?.tags.some((tag) => tags.includes(tag)) ?? false;
}

/** Cuts prose into terms, taking the longest listed phrase at each point. Chinese needs no other segmenting. */
export function termsOf(prose: string): Term[] {
	// The first call of `normalize` loads Unicode tables, which most English prompts can do without.
	const plain = /[^\s -~§]/.test(prose) ? prose.normalize("NFKC").replaceAll("。", ".") : prose;
	const tokens = (plain.toLowerCase().replace(/['’]/g, "").match(TOKEN) ?? []).map(simplify);
	const terms: Term[] = [];
	for (let at = 0; at < tokens.length; ) {
		let term: Term = { text: tokens[at] ?? "", tags: [] };
		let taken = 1;
		let phrase = "";
		for (let length = 1; length <= LONGEST_PHRASE && at + length <= tokens.length; length++) {
			const token = tokens[at + length - 1] ?? "";
			phrase += length === 1 || isChinese(token) ? token : ` ${token}`;
			const tags = tagsOf(phrase) ?? pluralTags(phrase);
			if (!tags) continue;
			term = { text: phrase, tags };
			taken = length;
		}
		terms.push(term);
		at += taken;
	}
	return terms;
}

/** An `-s` form is a noun or a description, never an order or a function word. */
function pluralTags(phrase: string): Tag[] | undefined {
	if (!phrase.endsWith("s")) return undefined;
	const tags = tagsOf(phrase.slice(0, -1))?.filter((tag) => tag in SUBJECTS || tag in DEFECTS);
	return tags?.length ? tags : undefined;
}
