// Gives a request its work type. The first that fits wins: plan, vision, docs, complex, routine.
import { defectsIn } from "./band.ts";
import { findTerm } from "./clauses.ts";
import type { Order } from "./orders.ts";
import type { Request } from "./request.ts";
import { has, isNoun, mentions, type Term } from "./terms.ts";
import type { Work } from "./types.ts";

export interface WorkVerdict {
	work: Work;
	/** The words that decided it, as in `planning "roadmap"`. */
	cue?: string;
	/** The message asks for this work outright. A mere hint only counts in a first message. */
	isSure?: boolean;
	/** It changes a document that exists, which is seldom more than one turn's work. */
	isTouchUp?: boolean;
}

export function workOf(request: Request): WorkVerdict {
	const orders = request.clauses
		.flatMap((clause) => clause.orders)
		.filter(({ term }) => !has(term, "look", "check", "read", "command", "proceed"));
	for (const test of [planning, seeing, writing, hardWork]) {
		const found = test(request, orders);
		if (found) return found;
	}
	return { work: "routine" };
}

function verdict(work: Work, kind: string, term: Term | undefined, isSure: boolean): WorkVerdict | undefined {
	if (!term) return undefined;
	const cue = term.text.startsWith("§") ? `${kind} file` : `${kind} "${term.text}"`;
	return { work, cue, isSure: isSure && !has(term, "vague") };
}

/** The order makes its object anew, as opposed to changing or extending it. */
function drafts({ verb, term }: Order): boolean {
	return has(term, "design", "write", "giving") || (verb === "build" && !has(term, "adding"));
}

function planning({ clauses, pastedError }: Request, orders: Order[]): WorkVerdict | undefined {
	const firm = orders.filter(({ isLoose }) => !isLoose);
	const isRestrained = findTerm(clauses, "restraint") !== undefined;
	// "Think it through and implement it" wants the result, not a plan.
	const builds = firm.some(({ term }) => has(term, "implement", "fix")) && !isRestrained;
	// What follows "Implement this plan:" is the plan, whatever words it uses.
	if (builds && firm[0]?.verb === "implement") return undefined;
	for (const [at, order] of firm.entries()) {
		const { verb, term, object, rest } = order;
		const designs = verb === "design" && at === 0 && !has(object, "interface") && !has(rest[0], "pronoun");
		// In a longer message, "design" often only says to write the code.
		if (verb === "plan" || designs)
			return verdict("plan", "planning", term, !builds && (!designs || clauses.length < 4));
		if (has(object, "blueprint") && !has(term, "implement", "fix", "remove", "maintain", "telling")) {
			return verdict("plan", "planning", object, isRestrained || (drafts(order) && !builds));
		}
	}
	// Asking what to do about a defect is debugging.
	if (pastedError || (clauses.length < 4 && findTerm(clauses, "defect"))) return undefined;
	const asks = clauses.filter(({ question, orders }) => question || orders.some(({ verb }) => verb === "inquire"));
	return verdict("plan", "decision", findTerm(clauses, "choice") ?? findTerm(asks, "decision"), false);
}

/** "Add a screenshot button" and "implement screenshots" show no picture. */
function seeing({ clauses }: Request): WorkVerdict | undefined {
	const isShown = (term: Term, at: number, terms: Term[]) =>
		has(term, "picture") &&
		!has(terms[at + 1], "code", "interface") &&
		!has(terms[at - 1], "implement") &&
		!mentions(terms.slice(0, at).slice(-2), "adding");
	const clause = clauses.find(({ terms }) => terms.some(isShown));
	const picture = clause?.terms.find(isShown);
	// "I took a screenshot" only mentions one.
	const isOrdered = picture === clause?.terms[0] || clause?.orders.some(({ isLoose }) => !isLoose);
	return verdict("vision", "picture", picture, isOrdered === true);
}

/** "The login bug" and "the failing test", but not "the typos". */
function isOfCode(term: Term): boolean {
	return has(term, "code", "symptom") || term.text === "bug";
}

/** Prose must be what the main order changes. A document that is cited or read doesn't count. */
function writing(_request: Request, orders: Order[]): WorkVerdict | undefined {
	const changes = orders.filter(({ verb, term }) => verb !== "inquire" && term.text !== "use");
	const main = changes.find(({ isLoose }) => !isLoose);
	if (!main || main.verb === "implement") return undefined;
	const { verb, term, object, rest } = main;
	// Among several changes to code, the prose is a detail.
	if (changes.filter((order) => order !== main && has(order.object, "code")).length > 1) return undefined;
	if (
		changes.some(
			(order) => order !== main && order.verb === "fix" && !has(order.object, "prose") && order.rest.some(isOfCode),
		)
	)
		return undefined;
	if (term.text === "translate" && has(object, "code", "interface", "product")) return undefined;
	if (verb === "edit" || verb === "document") return verdict("docs", "prose", term, true);
	// "Add a badge to the README" changes its destination.
	const place = rest.findIndex(({ text }) => /^(?:to|in|into|到)$/.test(text));
	const target = place < 0 ? undefined : rest.slice(place + 1, place + 4).find(isNoun);
	// "Sort the articles" and "add comments to posts" may be about an application's data.
	const isProse = has(object, "projectDoc") || (has(object, "prose") && verb !== "change" && object !== target);
	const prose = isProse ? object : has(target, "projectDoc") ? target : undefined;
	const isSure = has(prose, "projectDoc") ? verb !== "remove" : verb === "write" && !has(prose, "answer");
	const found = verdict("docs", "prose", prose, isSure);
	return found && { ...found, isTouchUp: !drafts(main) };
}

function hardWork({ clauses }: Request, orders: Order[]): WorkVerdict | undefined {
	const cause = clauses.flatMap(defectsIn).find((term) => has(term, "elusive"));
	const rebuilds = ({ term, object }: Order) => has(object, "product") && has(term, "implement", "maintain", "rework");
	const whole = orders.length > 0 ? (findTerm(clauses, "breadth") ?? orders.find(rebuilds)?.object) : undefined;
	const isSure = findTerm(clauses, "breadth", "entirety") !== undefined;
	return verdict("complex", "hard cause", cause, true) ?? verdict("complex", "whole system", whole, isSure);
}
