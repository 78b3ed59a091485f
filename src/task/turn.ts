// Reads a message as a turn of a conversation: whether it starts a task, reports a failed attempt
// or orders a plan carried out. `routing/phase.ts` decides what follows from that.
import { defectsIn } from "./band.ts";
import { type Clause, findTerm } from "./clauses.ts";
import { goesAhead, reportsFinishedCode } from "./go-ahead.ts";
import type { Order } from "./orders.ts";
import { type Request, readRequest } from "./request.ts";
import { has, isNoun, mentions, type Term } from "./terms.ts";
import { type WorkVerdict, workOf } from "./work.ts";

export interface Turn extends WorkVerdict {
	/** It starts another task. One that is only "likely" names its own subject, but may adjust. */
	newTask?: "likely" | "sure";
	/** It says, or shows with a pasted error, that the last attempt did not work. */
	failure: boolean;
	goesAhead: boolean;
	/** The answer before it reported finished code, by whatever tool that was written. */
	followsCode: boolean;
	/** It may be one more step in the hunt for a defect: "add some logging". */
	diagnoses: boolean;
	form: "question" | "order" | "remark";
	isShort: boolean;
	/** What it is about, where its words tell. "software" is too general to be surely "code". */
	topic?: "plan" | "prose" | "look" | "code" | "software" | "git" | "chore";
}

/** Whether a message leans on earlier turns shows in this many of its first terms. */
const OPENING_TERMS = 24;
const SHORT_TERMS = 10;

export function readTurn(text: string, lastAnswer: string): Turn {
	const request = readRequest(text);
	const { terms, pastedError } = request;
	// "Thanks, that works." closes the last task and says nothing of the next.
	const start = request.clauses.findIndex((clause) => !isAcknowledgement(clause));
	const clauses = start < 0 ? [] : request.clauses.slice(start);
	const orders = clauses.flatMap(({ orders }) => orders.filter(({ isLoose }) => !isLoose));
	const isShort = terms.length <= SHORT_TERMS;

	const announcement = terms.slice(0, SHORT_TERMS).find((term) => has(term, "fresh"));
	const words = terms.filter((term) => !has(term, "particle"));
	const persists =
		clauses.some(tellsOfSetback) || (words.length > 0 && words.every((term) => has(term, "persistence")));
	const newTask = announcement ? "sure" : persists ? undefined : newTaskIn(clauses, pastedError);
	// A complaint that follows "it works now" is about something else.
	const complains = clauses.some(reportsDefect) && !mentions(terms, "success");
	const verdict = workOf(request);
	return {
		...verdict,
		isSure: verdict.isSure || (announcement && !has(announcement, "vague")),
		newTask,
		failure: !newTask && (persists || pastedError || complains),
		goesAhead: goesAhead(request, isShort ? lastAnswer : ""),
		followsCode: reportsFinishedCode(lastAnswer),
		diagnoses:
			!announcement && start === 0 && mentions(terms, "diagnosis") && !terms.some(({ text }) => text === "§file"),
		form: clauses.some(({ question }) => question) ? "question" : orders.length > 0 ? "order" : "remark",
		isShort,
		topic: persists && mentions(terms, "symptom") ? "code" : topicOf(request, orders, newTask === "sure"),
	};
}

function isAcknowledgement({ terms }: Clause): boolean {
	const isEmpty = (term: Term) => has(term, "approval", "success", "filler", "pronoun", "particle", "predicate");
	return mentions(terms, "approval", "success") && terms.every(isEmpty);
}

function newTaskIn(clauses: Clause[], pastedError: boolean): Turn["newTask"] {
	const works = ({ term, isLoose }: Order) => !isLoose && !has(term, "command", "proceed", "look", "read", "check");
	const [first] = clauses;
	const main = clauses.find(({ orders }) => orders.some(works));
	const opening = clauses.flatMap(({ terms }) => terms).slice(0, OPENING_TERMS);
	if (!first || leansBack(opening, main ?? first)) return undefined;
	const ordersWork = main?.terms.some(isSubject);
	// To change or remove something is as often to adjust what was just made.
	const adjusts = main?.orders.every(({ term }) => has(term, "change", "remove", "rework"));
	if (ordersWork && main === first && !first.question && !adjusts) return "sure";
	// Most reports are about the last change, but "The cart page crashes" could open a conversation.
	const standsAlone = reportsDefect(first) && !mentions(opening, "speaker", "contrast");
	const isFeedback = pastedError || (clauses.some(reportsDefect) && !standsAlone && !findTerm(clauses, "elusive"));
	const raises = (clause: Clause) =>
		(clause.question || defectsIn(clause).length > 0) && clause.terms.filter(isSubject).length > 1;
	return !isFeedback && (ordersWork || clauses.some(raises)) ? "likely" : undefined;
}

/** "Also…", "you forgot…", "fix it" and "add tests for that" all need the turns before them. */
function leansBack(opening: Term[], main: Clause): boolean {
	const head = opening.findIndex((term) => !has(term, "filler", "lead", "speaker"));
	if (mentions(opening.slice(0, head + 1), "steering", "proceed") || mentions(opening, "recall")) return true;
	const at = opening.findIndex((term) => has(term, "pronoun") || isSubject(term));
	const isDeterminer = has(opening[at], "demonstrative") && opening.slice(at + 1, at + 3).some(isNoun);
	const last = main.terms.findLast(({ text }) => text !== "?");
	return (has(opening[at], "pronoun") && !isDeterminer) || has(last, "pronoun") || last?.text === "too";
}

function isSubject(term: Term): boolean {
	if (/^(?:\d+|me|be|up|do)$/.test(term.text)) return false;
	return term.tags.length === 0 || isNoun(term) || has(term, "breadth", "neutral", "elusive");
}

/** "That didn't help" and "the button is still blue". "I still want…" and "还是用 A" are wishes. */
function tellsOfSetback(clause: Clause): boolean {
	const { terms, orders, question } = clause;
	const marker = terms.find((term) => has(term, "persistence"));
	if (mentions(terms, "condition") || orders.some(({ term }) => term.text === "use")) return false;
	if (mentions(terms, "setback") || (marker && defectsIn(clause).some((term) => term !== marker))) return true;
	if (!marker || !has(marker, "doubt") || terms.length === 1 || orders.length > 0 || question) return false;
	return !mentions(terms.slice(terms.indexOf(marker)), "wish", "lead", "build", "approval", "success", "opinion");
}

/** A word such as "not" counts only where it is set against what was expected: "but it's not…". */
function reportsDefect(clause: Clause): boolean {
	const { terms, orders, question } = clause;
	if (orders.some(({ isLoose }) => !isLoose) || mentions(terms, "wish", "success", "opinion")) return false;
	if (question && !/^(?:why|为)/.test(question.text)) return false;
	return defectsIn(clause).some((term) => has(term, "defect") || mentions(terms, "contrast"));
}

function topicOf({ terms, pastedError }: Request, orders: Order[], isTask: boolean): Turn["topic"] {
	const mends = ({ term, object }: Order) => has(term, "fix", "implement") && !has(object, "prose", "interface");
	// What is added or removed may as well be part of a plan.
	const makes = ({ term, object }: Order) =>
		has(term, "build", "write", "maintain") && has(object, "code") && !has(term, "adding");
	if (pastedError) return "code";
	if (mentions(terms, "blueprint", "planPart")) return "plan";
	if (orders.some(mends)) return "code";
	const subjects = orders[0]?.object ? [orders[0].object, ...terms.slice(0, 1)] : terms;
	if (mentions(subjects, "prose", "passage")) return "prose";
	if (orders[0]?.verb === "remove") return "software";
	if (mentions(terms, "interface", "picture")) return "look";
	if (orders.some(({ term }) => has(term, "chore") || term.text === "push")) return "git";
	if (orders.some(({ verb }) => verb === "command")) return "chore";
	if (terms.some(({ text }) => text === "§file") || (isTask && orders.some(makes))) return "code";
	return mentions(terms, "code", "product", "build") ? "software" : undefined;
}
