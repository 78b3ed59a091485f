import { has, isChinese, type Tag, type Term, termsOf } from "./terms.ts";
import { asVerb, type Verb, verbOf } from "./verb.ts";

/** A verb that the author tells the agent to carry out. */
export interface Order {
	verb: Verb;
	text: string;
	/** The listed noun that it acts on. */
	object: Term | undefined;
	/** The terms of its clause that follow it. */
	rest: Term[];
}

export interface Clause {
	terms: Term[];
	orders: Order[];
	/** The word that makes the clause a question. */
	question: Term | undefined;
}

const NOUNS: Tag[] = ["prose", "blueprint", "code", "interface", "chore"];

export function clausesOf(prose: string): Clause[] {
	const clauses: Clause[] = [];
	let terms: Term[] = [];
	let opensSentence = true;
	const close = () => {
		if (terms.length > 0) clauses.push(readClause(terms, opensSentence));
		terms = [];
	};
	for (const term of termsOf(prose)) {
		const isMark = ".,;:!?\n".includes(term.text);
		if (has(term, "joint") && terms.length > 0) {
			close();
			opensSentence = false;
		}
		if (!isMark || term.text === "?") terms.push(term);
		if (!isMark) continue;
		const saidSomething = terms.some((each) => !has(each, "filler"));
		close();
		opensSentence = term.text !== "," || (opensSentence && !saidSomething);
	}
	close();
	return clauses;
}

function readClause(terms: Term[], opensSentence: boolean): Clause {
	const chinese = terms.some((term) => isChinese(term.text));
	const question = questionWord(terms, opensSentence);
	const orders = chinese ? chineseOrders(terms) : englishOrders(terms, opensSentence);
	if (question) {
		// "How do I add a route?" asks; it does not order a route.
		const asked = terms.length - terms.indexOf(question) - 1;
		const kept = orders.filter((order) => order.rest.length > asked || ["fix", "plan", "design"].includes(order.verb));
		return { terms, orders: kept, question };
	}
	const polite = orders.length > 0 && terms.some((term) => has(term, "lead"));
	const mark = terms.find((term) => has(term, "asking"));
	return { terms, orders, question: polite || (orders.length > 0 && !chinese) ? undefined : mark };
}

/** Mentions, numbers and fillers may stand before the word that heads a clause. */
function isPreamble(term: Term): boolean {
	return has(term, "filler", "joint") || /^[§\d]/.test(term.text);
}

function questionWord(terms: Term[], opensSentence: boolean): Term | undefined {
	const head = terms.find((term) => !has(term, "filler", "joint"));
	const isOpener = has(head, "opener") && (opensSentence || terms.at(-1)?.text === "?");
	return isOpener ? head : terms.find((term) => has(term, "question"));
}

/** An English order is a verb at the head of its clause or straight after a lead-in such as "can you". */
function englishOrders(terms: Term[], opensSentence: boolean): Order[] {
	const orders: Order[] = [];
	let atHead = true;
	let afterLook = false;
	for (const [at, term] of terms.entries()) {
		if (has(term, "negation") && atHead) break;
		const next = terms[at + 1];
		if (atHead && /^(?:start|begin|continue|try|keep|help)$/.test(term.text) && next && asVerb(next)) continue;
		const verb: Verb | undefined = atHead ? headVerb(terms, at, opensSentence) : undefined;
		if (verb) orders.push(orderAt(terms, at, verb));
		afterLook ||= verb === "look" || term.text === "use";
		atHead = has(term, "lead") || (atHead && !verb && isPreamble(term)) || (afterLook && term.text === "to");
	}
	return orders;
}

function headVerb(terms: Term[], at: number, opensSentence: boolean): Verb | undefined {
	const [term, next] = [terms[at], terms[at + 1]];
	if (!term || isPreamble(term)) return undefined;
	// "Build fails" and "search is slow" start with a noun.
	if (next && /^(?:is|are|was|has|isnt|is not|doesnt|does not|fails|failed|keeps|not working)$/.test(next.text)) return;
	if (has(term, "lead") && !verbOf(term)) return undefined;
	// "I want a" is listed as "want a", which the lead-in "I want" hides.
	const wanted = has(terms[at - 1], "wish") && /^(?:an?|some)$/.test(term.text);
	if (wanted) return "build";
	const unlisted = term.tags.length === 0 && has(next, "article") && (opensSentence || has(terms[at - 1], "lead"));
	return (
		asVerb(term) ??
		(unlisted &&
		!/^(?:in|on|at|for|with|of|to|as|after|before|since|\w+ed|\w+ing|\w+s|im|ive|got|have|get)$/.test(term.text)
			? "revise"
			: undefined)
	);
}

/** A Chinese verb may stand anywhere in its clause, so it is an order unless something marks it as a noun or as done. */
function chineseOrders(terms: Term[]): Order[] {
	const orders: Order[] = [];
	let muted = false;
	for (const [at, term] of terms.entries()) {
		if (has(term, "negation", "past")) muted = true;
		else if (has(term, "lead") && !has(terms[at - 1], "negation")) muted = false;
		const verb = verbOf(term);
		if (!verb || muted) continue;
		const [before, after] = [terms[at - 1], terms[at + 1]];
		if (!isChinese(term.text) && before && !has(before, "lead", "filler") && after?.text !== "一下") continue;
		if (before?.text === "的" || has(before, "article", "defect", "doubt") || has(after, "particle", "defect")) {
			if (verb !== "fix" && after?.text !== "一下") continue;
		}
		orders.push(orderAt(terms, at, verb));
	}
	return orders;
}

function orderAt(terms: Term[], at: number, verb: Verb): Order {
	const text = terms[at]?.text ?? "";
	const rest = terms.slice(at + 1);
	const object = isChinese(text) ? chineseObject(terms, at) : englishObject(rest);
	return { verb, text, object, rest };
}

/** The last noun of the first run of nouns: a "docs page" is a page. */
function englishObject(rest: Term[]): Term | undefined {
	for (const [at, term] of rest.entries()) {
		if (has(term, "source")) return undefined;
		const next = rest[at + 1];
		if (has(term, ...NOUNS) && (!has(next, ...NOUNS) || next?.text === "file" || next?.text.startsWith("§")))
			return term;
	}
	return undefined;
}

/** The head noun comes last, and stands before the verb in a 把 or 将 sentence. */
function chineseObject(terms: Term[], at: number): Term | undefined {
	const isNoun = (term: Term) => has(term, ...NOUNS) && term.text !== "文件";
	const before = terms.slice(0, at);
	return (
		terms.slice(at + 1).findLast(isNoun) ??
		(before.some((term) => has(term, "source")) ? undefined : before.findLast(isNoun))
	);
}
