// Judges one message by its author's own words, in English or Chinese, without a model.
// `request.ts` sets aside what was pasted, `terms.ts` looks the rest up in `words/`, `clauses.ts`
// finds the orders and questions, and from those `band.ts` and `work.ts` reach their verdicts.
import { bandOf } from "./band.ts";
import { type Clause, findTerm } from "./clauses.ts";
import { type Request, readRequest } from "./request.ts";
import { has, isChinese } from "./terms.ts";
import type { Classification } from "./types.ts";
import { workOf } from "./work.ts";

const LONG_WORDS = 100;
const MANY_PARTS = 4;

/** Pure, and linear in the length of the text. */
export function classify(text: string): Classification {
	const request = readRequest(text);
	const { band, cues } = bandOf(request);
	const { work, cue } = workOf(request);
	const complex = complexityCue(request);
	return {
		band,
		complexity: complex || work === "complex" ? "complex" : "simple",
		work,
		cues: [...new Set([...cues, cue, complex])].filter((each) => each !== undefined),
	};
}

/** Why the request asks for much, if it does. What is pasted adds nothing. */
function complexityCue({ clauses, terms, listItems }: Request): string | undefined {
	const wide = findTerm(clauses, "breadth", "architecture");
	if (wide) return `whole system "${wide.text}"`;
	const asks = ({ orders }: Clause) => orders.some(({ term }) => !has(term, "look", "read"));
	const parts = Math.max(clauses.filter(asks).length, listItems);
	if (parts >= MANY_PARTS) return `${parts} parts`;
	// A Chinese word is about two characters.
	const lengths = terms.map(({ text }) => (isChinese(text) ? text.length / 2 : text.split(" ").length));
	return lengths.reduce((sum, words) => sum + words, 0) >= LONG_WORDS ? "long request" : undefined;
}
