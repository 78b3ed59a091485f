import { type Clause, findTerm } from "./clauses.ts";
import type { Size } from "./size.ts";

const LONG_WORDS = 100;
const MANY_PARTS = 4;

/** Why the request is complex, or nothing for a simple one. */
export function complexityCue(clauses: Clause[], { words, parts }: Size): string | undefined {
	const wide = findTerm(clauses, "breadth") ?? findTerm(clauses, "architecture");
	if (wide) return `whole system "${wide.text}"`;
	if (parts >= MANY_PARTS) return `${parts} parts`;
	return words >= LONG_WORDS ? "long request" : undefined;
}
