import { type Clause, findTerm } from "./clauses.ts";
import type { Request } from "./request.ts";
import { has, isChinese } from "./terms.ts";

/** How much a request asks. What is pasted adds nothing. */
export interface Size {
	words: number;
	/** Clauses that give an order, or list items, whichever are more. */
	parts: number;
}

const LONG_WORDS = 100;
const MANY_PARTS = 4;

export function sizeOf(request: Request, clauses: Clause[]): Size {
	const terms = clauses.flatMap((clause) => clause.terms);
	// A Chinese word is about two characters.
	const words = terms.reduce((sum, { text }) => sum + (isChinese(text) ? text.length / 2 : text.split(" ").length), 0);
	const asks = clauses.filter(({ orders }) => orders.some(({ term }) => !has(term, "look", "read")));
	return { words, parts: Math.max(asks.length, request.listItems) };
}

/** Why the request is complex, or nothing for a simple one. */
export function complexityCue(clauses: Clause[], { words, parts }: Size): string | undefined {
	const wide = findTerm(clauses, "breadth") ?? findTerm(clauses, "architecture");
	if (wide) return `whole system "${wide.text}"`;
	if (parts >= MANY_PARTS) return `${parts} parts`;
	return words >= LONG_WORDS ? "long request" : undefined;
}
