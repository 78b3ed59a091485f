import type { Clause } from "./clauses.ts";
import { has, type Tag, type Term } from "./terms.ts";
import type { Work } from "./types.ts";
import { isNoun, type Order } from "./verb.ts";

const MANY_ORDERS = 6;

/** The first type that fits wins. Each test returns its cue. */
const TESTS: [Work, (clauses: Clause[], isLarge: boolean) => string | undefined][] = [
	["plan", planCue],
	["vision", (clauses) => cue("picture", find(clauses, "picture"))],
	["docs", docsCue],
	["complex", complexCue],
];

/** `isLarge` says that the request is long or has many parts. */
export function workOf(clauses: Clause[], isLarge: boolean): { work: Work; cues: string[] } {
	for (const [work, test] of TESTS) {
		const found = test(clauses, isLarge);
		if (found) return { work, cues: [found] };
	}
	return { work: "routine", cues: [] };
}

function cue(kind: string, term: Term | undefined): string | undefined {
	return term && (term.text.startsWith("§") ? `${kind} file` : `${kind} "${term.text}"`);
}

function find(clauses: Clause[], tag: Tag): Term | undefined {
	return clauses.flatMap((clause) => clause.terms).find((term) => has(term, tag));
}

/** The orders that name a kind of work. */
function ordersOf(clauses: Clause[]): Order[] {
	return clauses
		.flatMap((clause) => clause.orders)
		.filter(({ term }) => !has(term, "look", "read", "command", "proceed"));
}

function planCue(clauses: Clause[]): string | undefined {
	for (const { verb, term, object } of ordersOf(clauses)) {
		if (verb === "plan" || (verb === "design" && !has(object, "interface"))) return cue("planning", term);
		if (verb === "implement") return undefined;
		const shapes = has(term, "build", "write", "document", "change", "revise", "inquire") && !has(term, "telling");
		if (shapes && has(object, "blueprint")) return cue("planning", object);
	}
	if (find(clauses, "defect")) return undefined;
	const asks = clauses.filter(
		(clause) => clause.question || clause.orders.some(({ term }) => has(term, "inquire", "look")),
	);
	return cue("decision", find(asks, "decision"));
}

/** Prose is the object of the main order; a document that is only read or carried out doesn't count. */
function docsCue(clauses: Clause[]): string | undefined {
	const orders = ordersOf(clauses);
	const main = orders.find((order) => order.verb !== "inquire") ?? orders[0];
	if (!main) return undefined;
	if (main.verb === "edit" || main.verb === "document") return cue("prose", main.term);
	// "In README.md, reorder the lists" names its object first.
	const opening = clauses[0]?.terms ?? [];
	const object = main.object ?? (/^(?:in|在)$/.test(opening[0]?.text ?? "") ? opening.findLast(isNoun) : undefined);
	if (main.verb === "implement" && object?.text.startsWith("§")) return undefined;
	return has(object, "prose") ? cue("prose", object) : undefined;
}

function complexCue(clauses: Clause[], isLarge: boolean): string | undefined {
	const named = cue("hard cause", find(clauses, "elusive")) ?? cue("whole system", find(clauses, "breadth"));
	if (named) return named;
	const orders = ordersOf(clauses);
	const whole = orders.find(({ term, object }) => {
		if (has(term, "implement") && has(object, "blueprint")) return true;
		return has(object, "product") && (has(term, "implement", "maintain") || (isLarge && has(term, "build")));
	});
	return cue("whole system", whole?.object) ?? (orders.length >= MANY_ORDERS ? `${orders.length} orders` : undefined);
}
