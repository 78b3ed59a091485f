// Cuts prose into terms, and tags each with the word lists that hold it.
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
/** The lists hold only the short form, without its apostrophe: "does not" is "doesnt". */
const SPELLED_OUT_NOT = /\b(do|does|did|is|are|was|could|should) not\b/g;
const LONGEST_PHRASE = 5;

export const LEXICON = new Map<string, Tag[]>();
for (const [tag, list] of Object.entries(LISTS) as [Tag, string][]) {
	for (const phrase of list.split(/,\s+/)) LEXICON.set(phrase, [...(LEXICON.get(phrase) ?? []), tag]);
}

export function isChinese(text: string): boolean {
	return text.charCodeAt(0) >= 0x4e00;
}

export function has(term: Term | undefined, ...tags: Tag[]): boolean {
	return term?.tags.some((tag) => tags.includes(tag)) ?? false;
}

export function mentions(terms: Term[], ...tags: Tag[]): boolean {
	return terms.some((term) => has(term, ...tags));
}

export function isNoun(term: Term): boolean {
	return has(term, "prose", "blueprint", "code", "interface", "chore", "product");
}

/** Takes the longest listed phrase at each point. Chinese needs no other segmenting. */
export function termsOf(prose: string): Term[] {
	const plain = prose.normalize("NFKC").replaceAll("。", ".").toLowerCase().replace(/['’]/g, "");
	const tokens = (plain.replace(SPELLED_OUT_NOT, "$1nt").match(TOKEN) ?? []).map(simplify);
	const terms: Term[] = [];
	for (let at = 0; at < tokens.length; ) {
		let [term, taken, phrase]: [Term, number, string] = [{ text: tokens[at] ?? "", tags: [] }, 1, ""];
		for (const [index, token] of tokens.slice(at, at + LONGEST_PHRASE).entries()) {
			phrase += index === 0 || isChinese(token) ? token : ` ${token}`;
			const tags = LEXICON.get(phrase) ?? pluralTags(phrase);
			if (tags) [term, taken] = [{ text: phrase, tags }, index + 1];
		}
		terms.push(term);
		at += taken;
	}
	return terms;
}

/** An `-s` form is a noun or a description, never an order or a function word. */
function pluralTags(phrase: string): Tag[] | undefined {
	if (!phrase.endsWith("s")) return undefined;
	const tags = LEXICON.get(phrase.slice(0, -1))?.filter(
		(tag) => tag in SUBJECTS || tag in DEFECTS || tag === "symptom",
	);
	return tags?.length ? tags : undefined;
}
