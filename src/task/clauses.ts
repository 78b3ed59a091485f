import { chineseOrders } from "./chinese.ts";
import { englishOrders } from "./english.ts";
import { has, isChinese, type Tag, type Term, termsOf } from "./terms.ts";
import type { Order } from "./verb.ts";

export interface Clause {
	terms: Term[];
	orders: Order[];
	/** The word or mark that makes the clause a question. */
	question: Term | undefined;
}

const MARKS = ".,;:!?\n";
/** Reading a clause is quadratic in its length, so text without punctuation is cut at this many terms. */
const LONGEST_CLAUSE = 80;

/** Cuts prose at punctuation and at words such as "and", and finds what each piece orders or asks. */
export function clausesOf(prose: string): Clause[] {
	const clauses: Clause[] = [];
	let terms: Term[] = [];
	let opensSentence = true;
	const close = (endsSentence: boolean) => {
		if (terms.length > 0) clauses.push(readClause(terms, opensSentence));
		opensSentence = endsSentence || (opensSentence && terms.every((term) => has(term, "filler", "joint")));
		terms = [];
	};
	for (const term of termsOf(prose)) {
		const isMark = MARKS.includes(term.text);
		if (has(term, "joint") || terms.length === LONGEST_CLAUSE) close(false);
		if (!isMark || term.text === "?") terms.push(term);
		if (isMark) close(term.text !== ",");
	}
	close(true);
	return clauses;
}

export function findTerm(clauses: Clause[], tag: Tag): Term | undefined {
	for (const { terms } of clauses) {
		const found = terms.find((term) => term.tags.includes(tag));
		if (found) return found;
	}
	return undefined;
}

function readClause(terms: Term[], opensSentence: boolean): Clause {
	const chinese = terms.some((term) => isChinese(term.text));
	const orders = chinese ? chineseOrders(terms) : englishOrders(terms, opensSentence);
	const question = questionWord(terms, opensSentence);
	if (!question) {
		// "Can you add a route?" only looks like a question.
		const polite = orders.length > 0 && (!chinese || terms.some((term) => has(term, "lead")));
		const mark = polite ? undefined : terms.find((term) => has(term, "asking"));
		return { terms, orders: mark?.text === "吗" ? [] : orders, question: mark };
	}
	// "How do I add a route?" orders no route, and "Write down how to add a route" asks nothing.
	const asked = terms.length - terms.indexOf(question) - 1;
	const before = orders.filter((order) => order.rest.length > asked);
	if (before.some((order) => ["build", "write", "document", "change"].includes(order.verb)) && asked > 1) {
		return { terms, orders: before, question: undefined };
	}
	const kept = orders.filter((order) => before.includes(order) || order.verb === "fix" || order.verb === "plan");
	return { terms, orders: kept, question };
}

function questionWord(terms: Term[], opensSentence: boolean): Term | undefined {
	const at = terms.findIndex((term) => !has(term, "filler", "joint") && !term.text.startsWith("§"));
	const head = terms[at];
	// "Where we show the price" and "§file is empty" state something.
	const states =
		has(terms[at + 1], "speaker") || (has(head, "predicate") && /^(?:§|you$)/.test(terms[at - 1]?.text ?? ""));
	const opens = has(head, "opener") && (terms.at(-1)?.text === "?" || (opensSentence && !states));
	return opens ? head : terms.find((term) => has(term, "question", "choice"));
}
