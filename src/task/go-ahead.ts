// Tells an order to carry out a plan from more talk about it, by the message and the answer before.
import { type Clause, findTerm } from "./clauses.ts";
import type { Order } from "./orders.ts";
import type { Request } from "./request.ts";
import { has, mentions, type Term, termsOf } from "./terms.ts";

const CLOSING_LENGTH = 400;

export function goesAhead({ clauses, terms }: Request, lastAnswer: string): boolean {
	if (findTerm(clauses, "restraint")) return false;
	if (clauses.some(ordersBuilding)) return true;
	// "Yes" and "continue" mean whatever the answer before them offered.
	const adds = clauses.some(({ question, orders }) => question || orders.some(({ verb }) => verb !== "proceed"));
	const agrees = has(terms[0], "approval", "assent", "proceed") && !adds && !mentions(terms, "deferral", "negation");
	return agrees && closingOf(lastAnswer).slice(-2).some(offersBuilding);
}

export function reportsFinishedCode(answer: string): boolean {
	return closingOf(answer).some((terms) => mentions(terms, "finished") && !mentions(terms, "blueprint", "condition"));
}

/** The last sentences of an answer, where it sums up and offers the next step. */
function closingOf(answer: string): Term[][] {
	const closing = answer.slice(-CLOSING_LENGTH).trim();
	return closing.split(/(?<=[.。!！\n])\s*/).map(termsOf);
}

function ordersBuilding({ terms, orders, question }: Clause): boolean {
	if (question || mentions(terms, "negation", "condition", "deferral") || orders.some(asksForPlanning)) return false;
	const words = terms.filter(
		(term) => has(term, "go") || !has(term, "filler", "joint", "approval", "particle", "lead"),
	);
	const [head] = words;
	// Chinese may put the verb last: "从第一步开始". Further on, "begin" and "执行" describe the plan.
	if (has(head, "go") || (words.length <= 4 && has(words.at(-1), "go"))) return true;
	if (words.length === 1 && /^(?:go|start)$/.test(head?.text ?? "")) return true;
	if (/^[按照]/.test(head?.text ?? "") && mentions(words.slice(1, 4), "blueprint", "recall")) return true;
	return orders.some((order) => !order.isLoose && (order.verb === "implement" || isBare(order)));
}

/** "Go ahead and update the plan" and "go ahead and research it". */
function asksForPlanning({ term, object }: Order): boolean {
	return has(term, "plan", "inquire") || (has(object, "blueprint", "prose") && has(term, "write", "revise", "build"));
}

/** "Write it" names nothing of its own, so it means what was planned. */
function isBare({ term, rest }: Order): boolean {
	const isEmpty = (each: Term) => has(each, "pronoun", "filler", "article") || /^(?:code|代码)$/.test(each.text);
	return has(term, "build", "write", "fix") && rest.every(isEmpty);
}

function offersBuilding(sentence: Term[]): boolean {
	const changes =
		mentions(sentence, "build", "change", "revise", "fix", "proceed") && !mentions(sentence, "blueprint", "planPart");
	return mentions(sentence, "offer", "asking") && (mentions(sentence, "go", "implement") || changes);
}
