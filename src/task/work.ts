import type { Clause, Order } from "./clauses.ts";
import { has, type Tag, type Term } from "./terms.ts";
import type { Work } from "./types.ts";

/** The first type that fits wins. Each test returns its cue. */
const TESTS: [Work, (clauses: Clause[]) => string | undefined][] = [
	["plan", planCue],
	["vision", (clauses) => cue("picture", find(clauses, "picture"))],
	["docs", docsCue],
	["complex", complexCue],
];

export function workOf(clauses: Clause[]): { work: Work; cues: string[] } {
	for (const [work, test] of TESTS) {
		const found = test(clauses);
		if (found) return { work, cues: [found] };
	}
	return { work: "routine", cues: [] };
}

function cue(kind: string, term: { text: string } | undefined): string | undefined {
	return term && `${kind} "${term.text.replace("§", "")}"`;
}

function find(clauses: Clause[], tag: Tag): Term | undefined {
	return clauses.flatMap((clause) => clause.terms).find((term) => has(term, tag));
}

function ordersOf(clauses: Clause[]): Order[] {
	return clauses.flatMap((clause) => clause.orders);
}

function planCue(clauses: Clause[]): string | undefined {
	for (const order of ordersOf(clauses)) {
		const { verb, object } = order;
		if (verb === "plan" || (verb === "design" && !has(object, "interface"))) return cue("planning", order);
		if (verb === "implement") return undefined;
		const shapes = ["build", "write", "document", "change", "revise", "inquire"].includes(verb);
		const onlyAsks = /^(?:explain|describe|summarize|解释|介绍)$/.test(order.text);
		if (shapes && !onlyAsks && has(object, "blueprint")) return cue("planning", object);
	}
	if (find(clauses, "defect")) return undefined;
	const asks = clauses.filter((clause) => clause.question || clause.orders.some((order) => order.verb === "inquire"));
	return cue("decision", find(asks, "decision"));
}

/** Prose is the object of the main order; a document that is only read or implemented doesn't count. */
function docsCue(clauses: Clause[]): string | undefined {
	const orders = ordersOf(clauses).filter((order) => !["look", "command", "proceed"].includes(order.verb));
	const main = orders.find((order) => order.verb !== "inquire") ?? orders[0];
	if (!main) return undefined;
	if (main.verb === "edit" || main.verb === "document") return cue("prose", main);
	if (main.verb === "implement" && !/文档/.test(main.object?.text ?? "")) return undefined;
	return has(main.object, "prose") ? cue("prose", main.object) : undefined;
}

function complexCue(clauses: Clause[]): string | undefined {
	return cue("hard cause", find(clauses, "elusive")) ?? cue("whole system", find(clauses, "breadth"));
}
