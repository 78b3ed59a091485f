import type { Clause } from "./clauses.ts";
import { leaning, namesWork } from "./leaning.ts";
import type { Request } from "./request.ts";
import { has, isChinese, type Tag, type Term } from "./terms.ts";
import type { Band } from "./types.ts";
import { isNoun, type Order, verbOf } from "./verb.ts";

/** Each further vote of one kind for a band counts this much of the one before. */
const ECHO = 0.4;
/** What follows the main order is mostly its detail, and counts this much. */
const DETAIL = 0.6;
const STRESS = 1.4;
const AIM =
	/\b(?:i|we|im|id) (?:want|need|wanna|would like|like|trying)(?! you)|我们? ?(?:现在 )?(?:想|要|需要|希望|打算)(?! 你)/;
const SENTENCE_TERMS = 4;
const FRAGMENT_TERMS = 12;

interface Vote {
	band: Band;
	weight: number;
	cue: string;
}

export function bandOf(request: Request, clauses: Clause[]): { band: Band; cues: string[] } {
	if (!request.pastedError && isBare(clauses)) return { band: "weak", cues: ["no kind of work named"] };
	const main = clauses.findIndex((clause) => clause.orders.some(namesWork));
	const point = laterPoint(clauses, main);
	const scaleAt = (at: number) => {
		if (point >= 0) return at === point ? STRESS : DETAIL;
		return main >= 0 && at > main ? DETAIL : 1;
	};
	const scaled = (votesOf: (clause: Clause) => Vote[], opening = 1) =>
		damp(
			clauses.flatMap((clause, at) => {
				const scale = scaleAt(at) * (at < main ? opening : 1);
				return votesOf(clause).map((vote) => ({ ...vote, weight: vote.weight * scale }));
			}),
		);
	// An order that follows a report of a defect is mostly its remedy.
	const votes = [...scaled(orderVotes), ...scaled(defectVotes, STRESS), ...scaled(formVotes)];
	if (request.pastedError) votes.push({ band: "spec", weight: 3, cue: "pasted error" });
	const total = (band: Band) => votes.reduce((sum, vote) => sum + (vote.band === band ? vote.weight : 0), 0);
	const band = (["spec", "react", "weak"] as const).reduce((best, next) => (total(next) > total(best) ? next : best));
	if (total(band) === 0) return withoutVotes(clauses);
	const winners = votes.filter((vote) => vote.band === band).sort((a, b) => b.weight - a.weight);
	return { band, cues: winners.slice(0, 3).map((vote) => vote.cue) };
}

/**
 * The clause that holds the point of a request, where the first order only leads up to it: a request for advice,
 * a question after an aim ("I want to add a cache. How do I…?"), or a closing order for a document or design.
 */
function laterPoint(clauses: Clause[], main: number): number {
	const closes = clauses.at(-1)?.orders.some(ordersDocument);
	if (!closes && !clauses.some((clause) => clause.question)) return -1;
	const isAim = statesAim(clauses[main]);
	const at = clauses.findLastIndex(
		({ question }) => has(question, "choice") || (isAim && question && !has(question, "asking")),
	);
	const last = clauses.findLastIndex(
		(clause) => clause.orders.some(namesWork) && !statesAim(clause) && !clause.question,
	);
	if (at >= 0 && at >= last) return at;
	return closes && last === clauses.length - 1 && (isAim || last === main) ? last : -1;
}

function ordersDocument({ term, object }: Order): boolean {
	return has(term, "write", "design") && has(object, "prose", "blueprint");
}

function statesAim(clause: Clause | undefined): boolean {
	return clause !== undefined && AIM.test(clause.terms.map((term) => term.text).join(" "));
}

/** "帮我改一下" and "继续检查" point at work that they don't name. */
function isBare(clauses: Clause[]): boolean {
	const terms = clauses.flatMap((clause) => clause.terms).filter((term) => !has(term, "filler", "lead", "approval"));
	const continues = has(terms[0], "proceed") && terms.length <= 2 && isChinese(terms[0]?.text ?? "");
	return continues || terms.every((term) => has(term, "revise", "look", "command") || term.text === "改一下");
}

function damp(votes: Vote[]): Vote[] {
	const scale = { spec: 1, react: 1, weak: 1 };
	return votes
		.toSorted((a, b) => b.weight - a.weight)
		.map((vote) => {
			const weight = vote.weight * scale[vote.band];
			scale[vote.band] *= ECHO;
			return { ...vote, weight };
		});
}

function orderVotes({ orders }: Clause): Vote[] {
	const main = orders.findIndex(namesWork);
	return orders.map((order, at) => {
		const [band, weight] = leaning(order);
		const cue = !verbOf(order.term) && order.verb === "build" ? "asks for something new" : `verb "${order.term.text}"`;
		return { band, weight: main >= 0 && at > main ? weight * DETAIL : weight, cue };
	});
}

/** "Show a toast when the upload fails" names a failure but reports none. */
function defectVotes({ terms, orders }: Clause): Vote[] {
	const producing = orders.find(
		(order) => namesWork(order) && leaning(order)[0] === "react" && order.term.text !== "make",
	);
	const unreal = terms.findIndex((term) => term === producing?.term || has(term, "condition", "purpose"));
	return terms.flatMap((term, at): Vote[] => {
		const weight = has(term, "defect") ? 2.6 : has(term, "elusive") ? 1.5 : has(term, "doubt") ? 1.1 : 0;
		if (weight === 0 || isFalseAlarm(terms, at)) return [];
		const supposed = (unreal >= 0 && at > unreal) || has(terms[at + 1], "moment");
		return [{ band: "spec", weight: supposed ? weight / 4 : weight, cue: `defect "${term.text}"` }];
	});
}

/** "Issue 12" is a ticket, and a leading "don't" is an instruction. */
function isFalseAlarm(terms: Term[], at: number): boolean {
	if (terms[at]?.text === "issue") return /^\d/.test(terms[at + 1]?.text ?? "");
	return has(terms[at], "negation") && terms.slice(0, at).every((term) => has(term, "filler", "joint", "lead"));
}

function formVotes({ terms, question }: Clause): Vote[] {
	const vote = (band: Band, weight: number, kind: string, term: Term | undefined): Vote[] =>
		term ? [{ band, weight, cue: `${kind} "${term.text}"` }] : [];
	const chat = terms.length < 5 ? terms.find((term) => has(term, "chat")) : undefined;
	if (chat) return vote("weak", 2.5, "small talk", chat);
	const restraint = terms.find((term) => has(term, "restraint"));
	if (restraint) return vote("spec", 5, "no change yet", restraint);
	if (has(question, "choice")) return vote("spec", 4, "question", question);
	if (question) return vote("spec", has(question, "asking") ? 1.4 : 2.8, "question", question);
	const wish = terms.find((term) => has(term, "wish"));
	return vote("react", 1, "wish", wish);
}

/** With no order, question or defect, a sentence tells how things are, and a noun phrase names what is wanted. */
function withoutVotes(clauses: Clause[]): { band: Band; cues: string[] } {
	const terms = clauses.flatMap((clause) => clause.terms).filter((term) => !term.text.startsWith("§"));
	const hasAny = (...tags: Tag[]) => terms.some((term) => has(term, ...tags));
	const isFragment = terms.length < SENTENCE_TERMS || (terms.length <= FRAGMENT_TERMS && !terms.some(isNoun));
	if (isFragment || (terms.length <= FRAGMENT_TERMS && hasAny("approval"))) {
		return { band: "weak", cues: ["no kind of work named"] };
	}
	const isSentence = hasAny("predicate", "moment") || has(terms[0], "article", "preposition");
	return !isSentence && hasAny("interface", "product")
		? { band: "react", cues: ["names something to make"] }
		: { band: "spec", cues: ["describes a situation"] };
}
