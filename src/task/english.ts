import { has, type Term } from "./terms.ts";
import { guessVerb, isNoun, type Order, type Verb, verbOf } from "./verb.ts";

/** An English order is a verb at the head of its clause, or straight after a lead-in such as "can you". */
export function englishOrders(terms: Term[], opensSentence: boolean): Order[] {
	const orders: Order[] = [];
	let atHead = true;
	for (const [at, term] of terms.entries()) {
		const [before, next] = [terms[at - 1], terms[at + 1]];
		if (atHead && has(term, "negation")) break;
		if (atHead && has(term, "helper") && next && !has(next, "article") && guessVerb(next)) continue;
		const expected = opensSentence || has(before, "lead") || before?.text === "to";
		const verb: Verb | undefined = atHead ? headVerb(terms, at, expected) : strayVerb(terms, at, orders);
		const rest = verb ? terms.slice(at + 1) : [];
		if (verb) orders.push({ verb, term, object: objectOf(rest), rest });
		// In "use the API to build a client", the purpose is the order.
		const purpose =
			term.text === "to" &&
			orders.some((order) => has(order.term, "look", "check", "read") || order.term.text === "use");
		atHead = has(term, "lead") || purpose || (atHead && !verb && isPreamble(term));
	}
	return orders;
}

/** Mentions, numbers and fillers may stand before the word that heads a clause. */
function isPreamble(term: Term): boolean {
	return has(term, "filler", "joint") || term.text === "to" || /^[§\d]/.test(term.text);
}

/** Where an order is `expected`, the verb may be unlisted, mistyped or an `-ing` form. */
function headVerb(terms: Term[], at: number, expected: boolean): Verb | undefined {
	const [before, term, next] = [terms[at - 1], terms[at], terms[at + 1]];
	if (!term || isPreamble(term)) return undefined;
	// "I want a menu" and "can we get a menu" order one without a verb of making.
	const wanted = has(before, "wish")
		? term
		: has(before, "lead") && /^(?:get|have)$/.test(term.text)
			? next
			: undefined;
	if (/^(?:an?|some|another)$/.test(wanted?.text ?? "")) return next?.text === "help" ? undefined : "build";
	// "Build fails" and "search is slow" start with a noun, "I use Vite" with a habit.
	if (has(next, "predicate") || has(before, "speaker")) return undefined;
	if (!expected && !has(before, "helper")) return verbOf(term);
	const describes = term.text.endsWith("ing") && !has(before, "helper", "lead");
	if (describes) return verbOf(term);
	const unlisted = term.tags.length === 0 && has(next, "article") && !/(?:ed|[^s]s)$/.test(term.text);
	return guessVerb(term) ?? (unlisted ? "revise" : undefined);
}

/** "In the settings page add a toggle" has no comma, but its verb is hardly ever anything else. */
function strayVerb(terms: Term[], at: number, orders: Order[]): Verb | undefined {
	const [before, term] = [terms[at - 1], terms[at]];
	if (!term || orders.some((order) => !has(order.term, "look", "check", "read"))) return undefined;
	if (has(before, "article", "speaker", "negation", "doubt", "defect", "wish") || before?.text === "to")
		return undefined;
	const afterPlace = has(terms[0], "preposition") && (before?.text.startsWith("§") || has(terms[at + 1], "article"));
	return afterPlace || has(term, "plainVerb") ? verbOf(term) : undefined;
}

/** The last noun of the first run of nouns: a "docs page" is a page, but a "README file" is a README. */
function objectOf(rest: Term[]): Term | undefined {
	let isIndirect = false;
	for (const [at, term] of rest.entries()) {
		if (has(term, "source")) return undefined;
		isIndirect ||= has(term, "preposition") || term.text === "to";
		// "Add pagination to the articles" writes no article.
		if (isIndirect && has(term, "prose") && !has(term, "projectDoc") && term.text !== "docs") continue;
		const next = rest[at + 1];
		if (next && isNoun(term) && isNoun(next) && !/^(?:files?$|§)/.test(next.text)) continue;
		if (isNoun(term)) return term;
	}
	return undefined;
}
