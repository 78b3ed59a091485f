// Finds the verbs of a clause that tell the agent to do something, and what each acts on.
import { has, isChinese, isNoun, LEXICON, mentions, type Term } from "./terms.ts";
import { VERBS } from "./words/verbs.ts";

export type Verb = keyof typeof VERBS;

export interface Order {
	verb: Verb;
	term: Term;
	/** The listed noun that it acts on. */
	object: Term | undefined;
	/** The terms of its clause that follow it. */
	rest: Term[];
	/** It stands where it may as well describe something, with nothing to mark it as an order. */
	isLoose?: boolean;
}

export function ordersOf(terms: Term[]): Order[] {
	return terms.some(({ text }) => isChinese(text)) ? chineseOrders(terms) : englishOrders(terms);
}

function verbOf(term: Pick<Term, "tags"> | undefined): Verb | undefined {
	return term?.tags.find((tag): tag is Verb => tag in VERBS);
}

/** Mentions, numbers and fillers may stand before the word that heads a clause. */
export function isPreamble(term: Term): boolean {
	return has(term, "filler", "joint") || /^(?:[§\d]|to$)/.test(term.text);
}

/** An English order heads its clause, or follows a lead-in such as "can you". */
function englishOrders(terms: Term[]): Order[] {
	const orders: Order[] = [];
	let atHead = true;
	for (const [at, term] of terms.entries()) {
		const [before, next] = [terms[at - 1], terms[at + 1]];
		if (atHead && has(term, "helper") && next && (verbOf(next) ?? gerundOf(next))) continue;
		// "Build fails" starts with a noun, and "I use Vite" with a habit.
		const isOrder = !has(next, "predicate") && !has(before, "speaker");
		// "In the settings page add a toggle" has no comma, but "add" is hardly ever anything else.
		const isStray =
			has(term, "plainVerb") &&
			!orders.some((order) => !has(order.term, "look", "check", "read")) &&
			!has(before, "article", "negation", "doubt", "defect", "wish") &&
			before?.text !== "to";
		let verb: Verb | undefined = isOrder && (atHead || isStray) ? verbOf(term) : undefined;
		if (atHead && has(before, "helper")) verb ??= gerundOf(term);
		// "Debounce the input" has an unlisted verb, and "I want a menu" has none.
		if (atHead && term.tags.length === 0 && has(next, "article") && /^[a-z]{3,}(?<!ed|s|ing)$/.test(term.text))
			verb = "revise";
		if (atHead && has(before, "wish") && /^(?:an?|some|another)$/.test(term.text)) verb = "build";
		if (verb) orders.push({ verb, term, object: englishObject(terms.slice(at + 1)), rest: terms.slice(at + 1) });
		atHead =
			has(term, "lead") ||
			(term.text === "to" && orders[0]?.term.text === "use") ||
			(atHead && !verb && isPreamble(term));
	}
	return orders;
}

function gerundOf({ text }: Term): Verb | undefined {
	const bases = text.endsWith("ing") ? [text.slice(0, -3), `${text.slice(0, -3)}e`, text.slice(0, -4)] : [];
	return verbOf({ tags: bases.flatMap((base) => LEXICON.get(base) ?? []) });
}

/** The last noun of the first run of nouns: a "docs page" is a page, a "README file" a README. */
function englishObject(rest: Term[]): Term | undefined {
	const source = rest.findIndex((term) => has(term, "source"));
	return (source < 0 ? rest : rest.slice(0, source)).find((term, at) => {
		const next = rest[at + 1];
		return isNoun(term) && !(next && isNoun(next) && !/^(?:files?$|§)/.test(next.text));
	});
}

/** A Chinese verb may stand anywhere, so it is an order unless forbidden, done or used as a noun. */
function chineseOrders(terms: Term[]): Order[] {
	const orders: Order[] = [];
	// In "添加商品时报错", adding is the occasion. "创建订单失败" reports a failure.
	const occasion = terms.findIndex((term) => has(term, "moment"));
	const reports = mentions(terms.slice(-2), "defect") && !mentions(terms, "lead");
	let muted = occasion >= 0;
	for (const [at, term] of terms.entries()) {
		const [before, rest, verb] = [terms.slice(0, at), terms.slice(at + 1), verbOf(term)];
		if (has(term, "negation", "aside")) muted = true;
		else if (at === occasion || (has(term, "lead") && !has(before.at(-1), "negation"))) muted = false;
		const isName =
			(!isChinese(term.text) && at > 0 && !has(before.at(-1), "lead", "filler")) ||
			has(rest[0], "particle") ||
			rest[0]?.text === "是";
		if (!verb || muted || isName || (reports && has(term, "build", "change", "remove", "command"))) continue;
		// The head noun comes last, or stands before the verb in a 把 or 将 sentence.
		const object = rest.findLast(isNoun) ?? (mentions(before, "source") ? undefined : before.findLast(isNoun));
		const isMarked = before.every(isPreamble) || mentions(before, "lead", "preposition", "source", "moment");
		orders.push({ verb, term, object, rest, isLoose: !isMarked });
		// In "讲解初始化流程", what follows the inquiry is its topic.
		muted = verb === "inquire";
	}
	return orders;
}
