import { has, type Term, tagsOf } from "./terms.ts";
import { VERBS } from "./words/verbs.ts";

export type Verb = keyof typeof VERBS;

/** A verb that the author tells the agent to carry out. */
export interface Order {
	verb: Verb;
	term: Term;
	/** The listed noun that it acts on. */
	object: Term | undefined;
	/** The terms of its clause that follow it. */
	rest: Term[];
	/** It stands where it may as well describe something, with nothing to mark it as an order. */
	isLoose?: boolean;
}

/** Frequent verbs that are long enough to recognise through a typo. */
const OFTEN_MISTYPED =
	`create implement generate update change remove delete refactor explain review analyze investigate
	optimize improve migrate write continue commit`.split(/\s+/);

export function isNoun(term: Term): boolean {
	return has(term, "prose", "blueprint", "code", "interface", "chore", "product");
}

export function verbOf(term: Pick<Term, "tags">): Verb | undefined {
	return term.tags.find((tag): tag is Verb => tag in VERBS);
}

/** Reads a term that stands where a verb is due, allowing an `-ing` form or one typo. */
export function guessVerb(term: Term): Verb | undefined {
	const listed = verbOf(term);
	if (listed || (term.tags.length > 0 && term.text !== "planning")) return listed;
	for (const form of baseForms(term.text)) {
		const verb = verbOf({ tags: tagsOf(form) ?? [] });
		if (verb) return verb;
	}
	return undefined;
}

function baseForms(word: string): string[] {
	if (word.length < 5) return [];
	if (word.endsWith("ing")) return [word.slice(0, -3), `${word.slice(0, -3)}e`, word.slice(0, -4)];
	return OFTEN_MISTYPED.filter((verb) => isTypoOf(word, verb));
}

/** One letter is wrong, missing, extra or swapped. A different first letter or an added ending makes another word. */
function isTypoOf(word: string, verb: string): boolean {
	if (word[0] !== verb[0] || word.startsWith(verb)) return false;
	let at = 0;
	while (word[at] === verb[at]) at++;
	const [typed, meant] = [word.slice(at), verb.slice(at)];
	const swapped = typed.charAt(1) + typed.charAt(0) + typed.slice(2);
	return swapped === meant || typed.slice(1) === meant || typed === meant.slice(1) || typed.slice(1) === meant.slice(1);
}
