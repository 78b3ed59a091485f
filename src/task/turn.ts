// Reads a message as a turn of a conversation: whether it starts a task, reports a failed attempt
// or orders a plan carried out. `routing/phase.ts` decides what follows from that.
import { defectsIn } from "./band.ts";
import { type Clause, findTerm } from "./clauses.ts";
import type { Order } from "./orders.ts";
import { type Request, readRequest } from "./request.ts";
import { has, isNoun, type Tag, type Term, termsOf } from "./terms.ts";
import { type WorkVerdict, workOf } from "./work.ts";

type Certainty = "likely" | "sure";

export interface Turn extends WorkVerdict {
	/** How surely it starts another task. A task that is "likely" only names its own subject. */
	newTask?: Certainty;
	/** It says, or shows with a pasted error, that the last attempt did not work. */
	failure?: Certainty;
	/** It orders what was planned to be carried out, or accepts an offer to do so. */
	goesAhead: boolean;
	/** The answer before it reported finished code, however that was written. */
	followsDelivery: boolean;
	asks: boolean;
	givesOrder: boolean;
	isShort: boolean;
	/** What it is about, where its words tell. "software" is too general to be surely "code". */
	topic?: "plan" | "prose" | "look" | "code" | "software" | "chore";
}

/** Whether a message leans on earlier turns shows in this many of its first terms. */
const OPENING_TERMS = 24;
const SHORT_TERMS = 10;
/** An answer sums up and makes its offer within this many characters of its end. */
const CLOSING_LENGTH = 400;

export function readTurn(text: string, lastAnswer: string): Turn {
	const request = readRequest(text);
	// "Thanks, that works." closes the last task and says nothing of the next.
	const start = request.clauses.findIndex((clause) => !isAcknowledgement(clause));
	const clauses = start < 0 ? [] : request.clauses.slice(start);
	const orders = clauses.flatMap(({ orders }) => orders.filter(({ isLoose }) => !isLoose));
	const isAnnounced = request.terms.slice(0, SHORT_TERMS).some((term) => has(term, "fresh"));
	const persists = clauses.some(tellsOfSetback) || (request.terms.length === 1 && has(request.terms[0], "persistence"));
	const named = persists ? undefined : newTaskIn(clauses, start > 0);
	const isEcho = named === "likely" && (request.pastedError || echoes(request, lastAnswer));
	const newTask = isAnnounced ? "sure" : isEcho ? undefined : named;
	const closing = lastAnswer
		.slice(-CLOSING_LENGTH)
		.trim()
		.split(/(?<=[.。!！\n])\s*/)
		.map(termsOf);
	const isShort = request.terms.length <= SHORT_TERMS;
	const praises = start > 0 && !/^(?:ok|好)/.test(request.terms[0]?.text ?? "");
	const reports = newTask || praises ? [] : clauses.filter(reportsDefect);
	const hasFailed =
		persists || (request.pastedError && !newTask) || reports.some((clause) => isShort || contrasts(clause));
	return {
		...workOf(request),
		newTask,
		failure: isAnnounced ? undefined : hasFailed ? "sure" : reports.length > 0 ? "likely" : undefined,
		goesAhead:
			!findTerm(clauses, "restraint") &&
			(ordersBuilding(clauses) || (agrees(request) && closing.slice(-2).some(offersBuilding))),
		followsDelivery: closing.some(
			(terms) =>
				terms.some((term) => has(term, "delivered")) && !terms.some((term) => has(term, "blueprint", "condition")),
		),
		asks: clauses.some(({ question }) => question),
		givesOrder: orders.length > 0,
		isShort,
		topic: topicOf(request, orders, newTask === "sure"),
	};
}

function isAcknowledgement({ terms }: Clause): boolean {
	const isEmpty = (term: Term) => has(term, "approval", "filler", "pronoun", "particle", "predicate");
	return terms.some((term) => has(term, "approval")) && terms.every(isEmpty);
}

function newTaskIn(clauses: Clause[], followsThanks: boolean): Turn["newTask"] {
	const terms = clauses.flatMap((clause) => clause.terms).slice(0, OPENING_TERMS);
	const head = terms.findIndex((term) => !has(term, "filler", "lead", "speaker"));
	const steers = terms.slice(0, head + 1).some((term) => has(term, "steering", "proceed"));
	// A pronoun that comes before anything it could stand for points at an earlier turn.
	const first = terms.findIndex((term) => has(term, "pronoun") || isSubject(term));
	const isDeterminer = has(terms[first], "demonstrative") && terms.slice(first + 1, first + 3).some(isNoun);
	const works = ({ term, isLoose }: Order) => !isLoose && !has(term, "command", "proceed", "look", "read");
	const main = clauses.find(({ orders }) => orders.some(works)) ?? clauses[0];
	const last = main?.terms.findLast(({ text }) => text !== "?");
	const dangles = (has(terms[first], "pronoun") && !isDeterminer) || has(last, "pronoun") || last?.text === "too";
	if (steers || dangles || terms.some((term) => has(term, "recall"))) return undefined;
	const at = clauses.findIndex(({ terms, orders }) => orders.some(works) && terms.some(isSubject));
	// To change or remove something is as often to adjust what was just made.
	const adjusts = clauses[at]?.orders.every(({ term }) => has(term, "change", "remove", "rework"));
	if ((at === 0 || (at > 0 && followsThanks)) && !adjusts) return "sure";
	// Most reports are about the last change. "The cart page crashes" could open a conversation.
	const [opening] = clauses;
	const isPersonal = terms.some((term) => has(term, "speaker") || /^(?:now|现在|我们?|你)$/.test(term.text));
	if (
		clauses.some(reportsDefect) &&
		!findTerm(clauses, "elusive") &&
		(isPersonal || !opening || !reportsDefect(opening))
	)
		return undefined;
	const states = (clause: Clause) =>
		(clause.question || defectsIn(clause).length > 0) && clause.terms.filter(isSubject).length > 1;
	return at >= 0 || clauses.some(states) ? "likely" : undefined;
}

/** Whether the message takes up two words of the answer before it. */
function echoes({ terms }: Request, lastAnswer: string): boolean {
	const answer = lastAnswer.toLowerCase();
	const words = terms.filter((term) => isSubject(term) && (term.text.length > 4 || isNoun(term)));
	return new Set(words.map(({ text }) => text).filter((word) => answer.includes(word))).size > 1;
}

function isSubject(term: Term): boolean {
	if (term.tags.length > 0)
		return (isNoun(term) || has(term, "breadth", "neutral", "elusive")) && term.text !== "§code";
	return !/^(?:\d+|me|be|up|do|§code)$/.test(term.text);
}

/** "That didn't help" and "the button is still blue". "I still want…" and "还是用 A" are wishes. */
function tellsOfSetback(clause: Clause): boolean {
	const { terms, orders, question } = clause;
	if (terms.some((term) => has(term, "setback"))) return !terms.some((term) => has(term, "condition"));
	const marker = terms.find((term) => has(term, "persistence"));
	if (!marker || terms.some((term) => has(term, "condition"))) return false;
	if (defectsIn(clause).some((term) => term !== marker)) return true;
	const isNeutral =
		orders.length > 0 || question || terms.some((term) => has(term, "wish", "lead", "build", "approval", "content"));
	return !isNeutral && /^(?:still|仍然|依然|依旧|还是)$/.test(marker.text);
}

/** A word such as "not" counts only where it is set against what was expected: "but it's not…". */
function reportsDefect(clause: Clause): boolean {
	if (clause.orders.some(({ isLoose }) => !isLoose) || clause.terms.some((term) => has(term, "wish", "content")))
		return false;
	if (clause.question && !/^(?:why|为)/.test(clause.question.text)) return false;
	return defectsIn(clause).some((term) => has(term, "defect") || contrasts(clause));
}

function contrasts({ terms }: Clause): boolean {
	return terms.some(({ text }) => /^(?:but|now|但是?|现在|并没有|却)$/.test(text));
}

function ordersBuilding(clauses: Clause[]): boolean {
	// "Go ahead and update the plan" and "go ahead and research it" ask for more planning.
	const plans = ({ term, object }: Order) =>
		has(term, "plan", "inquire") || (has(object, "blueprint", "prose") && has(term, "write", "revise", "build"));
	return clauses.some(({ terms, orders, question }) => {
		if (orders.some(plans)) return false;
		if (question || terms.some((term) => has(term, "negation", "condition", "deferral"))) return false;
		const own = terms.filter(
			(term) => !has(term, "filler", "joint", "approval", "particle") && (has(term, "go") || !has(term, "lead")),
		);
		const starts = has(own[0], "go") || (own.length <= 4 && has(own.at(-1), "go"));
		const follows =
			/^[按照]/.test(own[0]?.text ?? "") && own.slice(1, 4).some((term) => has(term, "blueprint", "recall"));
		// "Write it" names nothing of its own, so it means what was planned.
		const isBare = ({ term, rest }: Order) =>
			has(term, "build", "write", "fix") &&
			rest.every((each) => has(each, "pronoun", "filler", "article") || /^(?:code|代码)$/.test(each.text));
		const builds = orders.some((order) => !order.isLoose && (order.verb === "implement" || isBare(order)));
		return starts || follows || builds || /^(?:go|start)$/.test(own.map(({ text }) => text).join());
	});
}

/** "Yes" and "continue" mean whatever the answer before them offered. */
function agrees({ clauses, terms }: Request): boolean {
	const adds = clauses.some(({ question, orders }) => question || orders.some(({ verb }) => verb !== "proceed"));
	const accepts = has(terms[0], "approval", "assent", "proceed") && terms.length <= SHORT_TERMS;
	return accepts && !adds && !findTerm(clauses, "deferral", "negation");
}

function offersBuilding(sentence: Term[]): boolean {
	const names = (...tags: Tag[]) => sentence.some((term) => has(term, ...tags));
	const changes = names("build", "change", "revise", "fix", "proceed") && !names("blueprint", "planPart");
	return names("offer", "asking") && (names("go", "implement") || changes);
}

function topicOf({ terms, pastedError }: Request, orders: Order[], isTask: boolean): Turn["topic"] {
	const names = (...tags: Tag[]) => terms.some((term) => has(term, ...tags));
	if (pastedError) return "code";
	if (names("blueprint", "planPart")) return "plan";
	if (orders.some(({ term, object }) => has(term, "fix", "implement") && !has(object, "prose", "passage", "interface")))
		return "code";
	if (names("prose", "passage")) return "prose";
	if (names("interface", "picture")) return "look";
	if (orders.some(({ verb }) => verb === "command")) return "chore";
	const makes = orders.some(
		({ term, object }) => has(term, "build", "write", "maintain") && has(object, "code") && !/^add|加/.test(term.text),
	);
	if (terms.some(({ text }) => text === "§file") || (isTask && makes)) return "code";
	return names("code", "product", "build") ? "software" : undefined;
}
