import type { Clause } from "./clauses.ts";
import type { Request } from "./request.ts";
import { has, isChinese } from "./terms.ts";

const LONG_WORDS = 100;
const MANY_PARTS = 4;

/** Why the request is complex, or nothing for a simple one. What is pasted adds no length. */
export function complexityCue(request: Request, clauses: Clause[]): string | undefined {
	const terms = clauses.flatMap((clause) => clause.terms);
	const wide = terms.find((term) => has(term, "breadth") || /^(?:architect|system design|架构)/.test(term.text));
	if (wide) return `whole system "${wide.text}"`;
	const asks = clauses.filter((clause) => clause.orders.some((order) => !has(order.term, "look", "read"))).length;
	const parts = Math.max(asks, request.listItems);
	if (parts >= MANY_PARTS) return `${parts} parts`;
	// A Chinese word is about two characters.
	const words = terms.reduce((sum, { text }) => sum + (isChinese(text) ? text.length / 2 : text.split(" ").length), 0);
	return words >= LONG_WORDS ? "long request" : undefined;
}
