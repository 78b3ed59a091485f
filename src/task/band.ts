import type { Clause } from "./clauses.ts";
import type { Request } from "./request.ts";
import { has, type Term } from "./terms.ts";
import type { Band } from "./types.ts";
import type { Order, Verb } from "./verb.ts";

interface Vote {
	band: Band;
	weight: number;
	cue: string;
}

/** A verb that names the kind of work outweighs one that only prepares for it or fits any kind. */
const VERB_VOTES: Record<Verb, [Band, number]> = {
	build: ["react", 3.2],
	implement: ["react", 3.2],
	write: ["react", 3.2],
	document: ["react", 3],
	design: ["react", 2.4],
	change: ["react", 2],
	revise: ["react", 1.3],
	fix: ["spec", 4],
	maintain: ["spec", 3],
	plan: ["spec", 3],
	edit: ["spec", 3],
	inquire: ["spec", 2.6],
	remove: ["spec", 1.8],
	check: ["spec", 1.6],
	rework: ["spec", 1.2],
	look: ["spec", 0.7],
	read: ["weak", 0.6],
	command: ["weak", 1.5],
	proceed: ["weak", 1.5],
};

/** Each further vote of one kind for a band counts this much of the one before. */
const ECHO = 0.4;
/** What follows the main order is mostly its detail, and counts this much. */
const DETAIL = 0.6;
const FRAGMENT_TERMS = 12;

export function bandOf(request: Request, clauses: Clause[]): { band: Band; cues: string[] } {
	const main = clauses.findIndex((clause) => clause.orders.some(namesWork));
	const scaleAt = (at: number) => (main >= 0 && at > main ? DETAIL : 1);
	const votes = [orderVotes, defectVotes, formVotes].flatMap((votesOf) =>
		damp(
			clauses.flatMap((clause, at) => votesOf(clause).map((vote) => ({ ...vote, weight: vote.weight * scaleAt(at) }))),
		),
	);
	if (request.pastedError) votes.push({ band: "spec", weight: 3, cue: "pasted error" });
	const total = (band: Band) => votes.reduce((sum, vote) => sum + (vote.band === band ? vote.weight : 0), 0);
	const band = (["spec", "react", "weak"] as const).reduce((best, next) => (total(next) > total(best) ? next : best));
	if (total(band) === 0) return withoutVotes(clauses);
	const winners = votes.filter((vote) => vote.band === band).sort((a, b) => b.weight - a.weight);
	return { band, cues: winners.slice(0, 3).map((vote) => vote.cue) };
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

/** Reading and analysing lead up to the real order as often as they are it. */
function namesWork(order: Order): boolean {
	const [band, weight] = leaning(order);
	return band !== "weak" && weight >= 1.8 && order.verb !== "inquire";
}

function orderVotes({ orders }: Clause): Vote[] {
	const main = orders.findIndex(namesWork);
	return orders.map((order, at) => {
		const [band, weight] = leaning(order);
		const cue = has(order.term, "article") ? "asks for something new" : `verb "${order.term.text}"`;
		return { band, weight: main >= 0 && at > main ? weight * DETAIL : weight, cue };
	});
}

/** The object can overrule the verb: making a branch is a command, and removing a button changes a look. */
function leaning({ verb, term, object, rest }: Order): [Band, number] {
	const makes = verb === "build" || verb === "write";
	if (has(object, "chore") && (makes || verb === "revise" || verb === "remove")) return ["weak", 3];
	const compiles = rest.length === 0 || (rest.length < 4 && /^(?:the|it)$/.test(rest[0]?.text ?? ""));
	if (term.text === "build" && compiles && !has(object, "interface")) return VERB_VOTES.command;
	if (makes && /^(?:plan|strategy|计划|方案)$/.test(object?.text ?? "")) return VERB_VOTES.plan;
	if (/^(?:give|provide|给出|给我一个)$/.test(term.text) && rest.slice(0, 5).some((each) => has(each, "answer"))) {
		return VERB_VOTES.inquire;
	}
	if (verb === "revise" && has(object, "prose")) return VERB_VOTES.change;
	const restyles = ["remove", "revise", "rework"].includes(verb) || /^(?:optimi[sz]e|simplify|优化)$/.test(term.text);
	return restyles && has(object, "interface") ? VERB_VOTES.change : VERB_VOTES[verb];
}

/** "Show a toast when the upload fails" names a failure but reports none. */
function defectVotes({ terms, orders }: Clause): Vote[] {
	const producing = orders.find(
		(order) => namesWork(order) && leaning(order)[0] === "react" && order.term.text !== "make",
	);
	const unreal = terms.findIndex((term) => term === producing?.term || has(term, "condition"));
	return terms.flatMap((term, at): Vote[] => {
		const weight = has(term, "defect") ? 2.6 : has(term, "elusive") ? 1.5 : has(term, "doubt") ? 1.1 : 0;
		if (weight === 0) return [];
		const supposed = (unreal >= 0 && at > unreal) || has(terms[at + 1], "moment");
		return [{ band: "spec", weight: supposed ? weight / 4 : weight, cue: `defect "${term.text}"` }];
	});
}

function formVotes({ terms, question }: Clause): Vote[] {
	const vote = (band: Band, weight: number, kind: string, term: Term | undefined): Vote[] =>
		term ? [{ band, weight, cue: `${kind} "${term.text}"` }] : [];
	const chat = terms.length < 5 ? terms.find((term) => has(term, "chat")) : undefined;
	if (chat) return vote("weak", 2.5, "small talk", chat);
	if (question) return vote("spec", has(question, "asking") ? 1.4 : 2.8, "question", question);
	const wish = terms.find((term) => has(term, "wish"));
	return vote("react", 1, "wish", wish);
}

function withoutVotes(clauses: Clause[]): { band: Band; cues: string[] } {
	const terms = clauses.flatMap((clause) => clause.terms);
	if (terms.length <= FRAGMENT_TERMS) return { band: "weak", cues: ["no kind of work named"] };
	return terms.some((term) => has(term, "interface"))
		? { band: "react", cues: ["describes an interface"] }
		: { band: "spec", cues: ["describes a situation"] };
}
