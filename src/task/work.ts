import { type Clause, findTerm } from "./clauses.ts";
import type { Size } from "./complexity.ts";
import { asksForAnswer } from "./leaning.ts";
import { has, isChinese, type Term } from "./terms.ts";
import type { Work } from "./types.ts";
import { isNoun, type Order } from "./verb.ts";

/** A request of this size spans modules about as often as not, whatever it says. */
const SPRAWLING: Size = { words: 150, parts: 4 };
/** A new product that takes this many words to describe is more than a toy. */
const SPECIFIED_WORDS = 25;
const DETAILED_WORDS = 50;
const BRIEF_CLAUSES = 4;

/** The first type that fits wins. Each test returns its cue. */
const TESTS: [Work, (clauses: Clause[], size: Size) => string | undefined][] = [
	["plan", planCue],
	["vision", (clauses) => cue("picture", findTerm(clauses, "picture"))],
	["docs", docsCue],
	["complex", complexCue],
];

/** The work type with its cue, or nothing for routine work. */
export function workOf(clauses: Clause[], size: Size): { work: Work; cue: string } | undefined {
	for (const [work, test] of TESTS) {
		const found = test(clauses, size);
		if (found) return { work, cue: found };
	}
	return undefined;
}

function cue(kind: string, term: Term | undefined): string | undefined {
	return term && (term.text.startsWith("§") ? `${kind} file` : `${kind} "${term.text}"`);
}

/** The orders that name a kind of work. */
function ordersOf(clauses: Clause[]): Order[] {
	return clauses
		.flatMap((clause) => clause.orders)
		.filter(({ term }) => !has(term, "look", "check", "read", "command", "proceed"));
}

function planCue(clauses: Clause[]): string | undefined {
	const orders = ordersOf(clauses).filter((order) => !order.isLoose || has(order.object, "blueprint"));
	for (const [at, { verb, term, object }] of orders.entries()) {
		// Designing is the task when it comes first or last; in between it is a step of a build.
		const designs = verb === "design" && (at === 0 || at === orders.length - 1) && !has(object, "interface");
		if (verb === "plan" || designs) return cue("planning", term);
		if (!has(object, "blueprint")) continue;
		if (verb === "implement" && at === 0) return undefined;
		const retells = has(term, "telling") && object?.text !== "方案";
		if (!retells && !has(term, "implement", "fix", "remove", "maintain")) return cue("planning", object);
	}
	return decisionCue(clauses) ?? (orders.some(({ verb }) => verb === "implement") ? undefined : closingCue(clauses));
}

/** Asking what to do about a defect is debugging, unless the request goes on to weigh a choice. */
function decisionCue(clauses: Clause[]): string | undefined {
	const choice = findTerm(clauses, "choice");
	if (findTerm(clauses, "defect")) return clauses.length < BRIEF_CLAUSES ? undefined : cue("decision", choice);
	const asks = clauses.filter(
		(clause) => clause.question || clause.orders.some(({ term }) => has(term, "inquire", "check", "look")),
	);
	return cue("decision", choice ?? findTerm(asks, "decision"));
}

/** A Chinese request ends on what it wants, whatever its verb: "…，出个完整方案". */
function closingCue(clauses: Clause[]): string | undefined {
	const last = clauses.at(-1)?.terms.at(-1);
	return last && isChinese(last.text) && /方案|计划|规划/.test(last.text) && has(last, "blueprint")
		? cue("planning", last)
		: undefined;
}

/** Prose is what the main order acts on; a document that is only read or carried out doesn't count. */
function docsCue(clauses: Clause[]): string | undefined {
	const orders = ordersOf(clauses);
	const main = orders.find((order) => order.verb !== "inquire" && !order.isLoose) ?? orders[0];
	if (main?.term.text === "translate" && has(main.object, "code", "interface", "product")) return undefined;
	if (main?.verb === "edit" || main?.verb === "document") return cue("prose", main.term);
	// "Let users edit comments" and "sort the articles" are about an application's data.
	if (main?.verb === "change" && main.object && !has(main.object, "projectDoc")) return undefined;
	if (main?.verb === "implement" && (!main.object || main.object.text.startsWith("§"))) return undefined;
	if (main && (main.term.text === "use" || asksForAnswer(main))) return undefined;
	if (has(main?.object, "prose")) return cue("prose", main?.object);
	// "Add a badge to the README" acts on its destination.
	const place = main?.rest.findIndex((term) => /^(?:to|in|into|到)$/.test(term.text)) ?? -1;
	const destination = place < 0 ? undefined : main?.rest.slice(place + 1, place + 4).find(isNoun);
	if (has(destination, "projectDoc")) return cue("prose", destination);
	const topic = main?.object ? undefined : proseTopic(clauses);
	return has(main?.term, "build", "change") && !has(topic, "projectDoc") ? undefined : cue("prose", topic);
}

/** With no object to go by, a request that names documents first and most is about them. */
function proseTopic(clauses: Clause[]): Term | undefined {
	const faulty = clauses.filter((clause) => findTerm([clause], "defect"));
	const nouns = (faulty.length > 0 ? faulty : clauses)
		.filter(({ terms }) => !terms.some((term) => has(term, "source", "read", "check", "proceed")))
		.flatMap(({ terms, orders }) =>
			terms.filter((term) => isNoun(term) && !orders.some((order) => order.term === term)),
		);
	const prose = nouns.filter((noun) => has(noun, "prose"));
	return prose[0] === nouns[0] && prose.length * 2 > nouns.length ? prose[0] : undefined;
}

function complexCue(clauses: Clause[], { words, parts }: Size): string | undefined {
	const orders = ordersOf(clauses);
	const elusive = has(orders[0]?.term, "build", "write") ? undefined : findTerm(clauses, "elusive");
	const named = cue("hard cause", elusive) ?? cue("whole system", findTerm(clauses, "breadth"));
	if (named) return named;
	const detailed = words >= DETAILED_WORDS;
	const whole = orders.find(({ term, object }) => {
		if (has(term, "implement") && (has(object, "blueprint") || /^(?:project|项目|专案)$/.test(object?.text ?? "")))
			return true;
		if (!has(object, "product")) return false;
		const founds =
			has(term, "build", "write") && (detailed || (words >= SPECIFIED_WORDS && !/^add|[加补]/.test(term.text)));
		return founds || has(term, "implement", "maintain") || /^(?:rewrite|重写)$/.test(term.text);
	});
	if (whole) return cue("whole system", whole.object);
	if (detailed && parts >= SPRAWLING.parts) return `${parts} parts`;
	return words >= SPRAWLING.words ? "long request" : undefined;
}
