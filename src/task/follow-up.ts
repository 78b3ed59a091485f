import { bandOf } from "./band.ts";
import { type Clause, clausesOf } from "./clauses.ts";
import { namesWork } from "./leaning.ts";
import { readRequest } from "./request.ts";
import { has, isChinese, type Term } from "./terms.ts";
import { isNoun, verbOf } from "./verb.ts";

/** From this many terms on, a message sets out its own context, and a stray "it" or "still" refers to that. */
const SELF_CONTAINED_TERMS = 40;
const OPENING_TERMS = 6;

/** True only for a clear new task. Follow-ups, steering, corrections and anything doubtful are false. */
export function isNewTask(text: string): boolean {
	const request = readRequest(text);
	const all = clausesOf(request.prose);
	if (bandOf(request, all).band === "weak") return false;
	const opening = all.flatMap((clause) => clause.terms).slice(0, OPENING_TERMS);
	if (opening.some((term) => has(term, "fresh"))) return true;
	// "Thanks, that works." closes the last task and says nothing of the next.
	const start = all.findIndex((clause) => !isAcknowledgement(clause));
	const clauses = start < 0 ? [] : all.slice(start);
	const terms = clauses.flatMap((clause) => clause.terms);
	if (isSteering(terms) || refersBack(terms) || reportsResult(clauses)) return false;
	return clauses.some(statesTask) && (terms.length >= SELF_CONTAINED_TERMS || !leansOnPronoun(terms));
}

function isAcknowledgement({ terms }: Clause): boolean {
	const accepts = terms.some((term) => has(term, "approval"));
	return accepts && terms.every((term) => has(term, "approval", "filler", "pronoun", "particle", "predicate"));
}

function isSteering(terms: Term[]): boolean {
	const head = terms.findIndex((term) => !has(term, "filler", "lead", "speaker"));
	return terms.slice(0, head + 1).some((term) => has(term, "steering", "proceed"));
}

function refersBack(terms: Term[]): boolean {
	const read = terms.length < SELF_CONTAINED_TERMS ? terms : terms.slice(0, 2 * OPENING_TERMS);
	const words = terms.filter((term) => term.text !== "?");
	const confirms = words.at(-1)?.text === "right" && terms.at(-1)?.text === "?";
	return read.some((term) => has(term, "recall")) || words.at(-1)?.text === "too" || confirms;
}

/** "Now the floor spawns at the top" tells how the last change turned out. */
function reportsResult([first]: Clause[]): boolean {
	if (!first || first.question || first.orders.some((order) => !order.isLoose && namesWork(order))) return false;
	const { terms } = first;
	return terms.some((term) => /^(?:now|现在)$/.test(term.text)) && terms.some((term) => has(term, "defect", "doubt"));
}

/** An order, a question or a report of a defect, with something that it is about. */
function statesTask({ terms, orders, question }: Clause): boolean {
	const works = orders.some(({ term }) => !has(term, "command", "proceed"));
	const reports = terms.some((term) => has(term, "defect", "elusive", "doubt"));
	const subjects = terms.filter(isSubject);
	if (works) return subjects.length > 0;
	return (reports || question !== undefined) && subjects.length >= 2;
}

function isSubject(term: Term): boolean {
	if (term.tags.length > 0) return (isNoun(term) || has(term, "breadth", "neutral")) && term.text !== "§code";
	return !/^(?:\d+|to|me|be|up|one|do|§code)$/.test(term.text);
}

/** A pronoun that comes before anything it could stand for points at an earlier turn. "This project" doesn't. */
function leansOnPronoun(terms: Term[]): boolean {
	const at = terms.findIndex((term) => has(term, "pronoun"));
	const pronoun = terms[at];
	if (!pronoun) return false;
	// "This is a Rails app" introduces its subject.
	const [verb, article, ...nouns] = terms.slice(at + 1, at + 6);
	const introduces = verb?.text === "is" && /^an?$/.test(article?.text ?? "");
	if (introduces && nouns.some((term) => has(term, "product") || term.text === "project")) return false;
	const before = terms.slice(0, at);
	const last = before.at(-1);
	// In "add tests for it", the noun is not what "it" stands for.
	const isObject = has(last, "preposition") || last?.text === "to";
	const named = before.some((term) => isSubject(term) && !verbOf(term));
	if (named && !(isObject && before.length <= OPENING_TERMS)) return false;
	const determines = has(pronoun, "demonstrative") && terms.slice(at + 1, at + 3).some(isSubject);
	return !determines || (!isChinese(pronoun.text) && has(terms[at + 1], "predicate", "article", "preposition"));
}
