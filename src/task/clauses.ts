// Cuts prose at punctuation and at words such as "and", and finds what each piece orders or asks.
import { isPreamble, type Order, ordersOf } from "./orders.ts";
import { has, isChinese, mentions, type Tag, type Term, termsOf } from "./terms.ts";

export interface Clause {
	terms: Term[];
	orders: Order[];
	/** The word or mark that makes the clause a question. */
	question: Term | undefined;
}

const MARKS = ".,;:!?\n";
/** Reading a clause is quadratic in its length, so text without punctuation is cut here. */
const LONGEST_CLAUSE = 80;

export function clausesOf(prose: string): Clause[] {
	const pieces: Term[][] = [[]];
	for (const term of termsOf(prose)) {
		const isMark = MARKS.includes(term.text);
		if (has(term, "joint") || pieces.at(-1)?.length === LONGEST_CLAUSE) pieces.push([]);
		if (!isMark || term.text === "?") pieces.at(-1)?.push(term);
		if (isMark) pieces.push([]);
	}
	return pieces.filter(({ length }) => length > 0).map(readClause);
}

export function findTerm(clauses: Clause[], ...tags: Tag[]): Term | undefined {
	return clauses.flatMap(({ terms }) => terms).find((term) => has(term, ...tags));
}

function readClause(terms: Term[]): Clause {
	const orders = ordersOf(terms);
	const at = terms.findIndex((term) => !isPreamble(term));
	// "Where we show the price" and "§file is empty" state something.
	const states = has(terms[at + 1], "speaker") || (has(terms[at], "predicate") && at > 0);
	const question =
		has(terms[at], "opener") && !states ? terms[at] : terms.find((term) => has(term, "question", "choice"));
	if (!question) {
		// "Can you add a route?" only looks like a question.
		const isPolite = orders.length > 0 && mentions(terms, "lead");
		const mark = isPolite ? undefined : terms.find((term) => has(term, "asking"));
		return { terms, orders: mark && isChinese(mark.text) ? [] : orders, question: mark };
	}
	// "How do I add a route?" orders no route, and "Write down how to add a route" asks nothing.
	const before = orders.filter(({ term }) => terms.indexOf(term) < terms.indexOf(question));
	const produces = before.some(({ term }) => has(term, "build", "write", "document", "change"));
	return {
		terms,
		orders: before,
		question: produces && terms.length - terms.indexOf(question) > 2 ? undefined : question,
	};
}
