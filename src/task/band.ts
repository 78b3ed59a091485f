// Votes on a request's band. Orders, reports of defects, questions and wishes each have a say.
import { type Clause, findTerm } from "./clauses.ts";
import type { Order, Verb } from "./orders.ts";
import type { Request } from "./request.ts";
import { has, mentions, type Tag, type Term } from "./terms.ts";
import type { Band } from "./types.ts";

type Leaning = [band: Band, weight: number];

type Vote = { band: Band; weight: number; cue: string };

/** A verb that names the kind of work outweighs one that only prepares for it or fits any kind. */
const LEANINGS: Record<Verb, Leaning> = {
	build: ["react", 3.2],
	implement: ["react", 3.2],
	write: ["react", 3.2],
	document: ["react", 3],
	design: ["react", 2.4],
	change: ["react", 2],
	revise: ["react", 1.3],
	fix: ["spec", 4],
	plan: ["spec", 3.5],
	maintain: ["spec", 3],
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
/** Each further vote for a band counts this much of the one before. */
const ECHO = 0.5;
/** What stands around the main order is mostly its detail, and counts this much. */
const DETAIL = 0.6;
/** A clause that holds the point of the request counts this much. */
const STRESS = 1.6;
/** The opposite band misleads a model, so neither wins if the other has this share of its votes. */
const CLOSE_CALL = 0.6;

export function bandOf({ clauses, terms, pastedError }: Request): { band: Band; cues: string[] } {
	const main = clauses.findIndex(({ orders }) => orders.some(namesWork));
	const votes = clauses.flatMap((clause, at) => {
		// An order that follows a report of a defect is mostly its remedy, and one before a closing
		// question its background.
		const isPoint =
			at < main
				? defectsIn(clause).length > 0
				: at === clauses.length - 1 && has(clause.question, "question", "choice");
		const scale = isPoint ? STRESS : main < 0 || at === main ? 1 : DETAIL;
		return votesOf(clause).map((vote) => ({ ...vote, weight: vote.weight * scale }));
	});
	if (pastedError) votes.push({ band: "spec", weight: 3, cue: "pasted error" });
	// "帮我改一下" points at work that it doesn't name.
	const isBare = terms.every((term) => has(term, "filler", "lead", "approval", "revise", "look"));
	if (votes.length === 0 || (isBare && !pastedError)) return { band: "weak", cues: ["no kind of work named"] };

	const tally = (band: Band) => {
		const own = votes.filter((vote) => vote.band === band).sort((a, b) => b.weight - a.weight);
		const total = own.reduce((sum, { weight }, rank) => sum + weight * ECHO ** rank, 0);
		return { band, total, cues: own.slice(0, 3).map(({ cue }) => cue) };
	};
	const [spec, react, weak] = [tally("spec"), tally("react"), tally("weak")];
	const [first, second] = spec.total >= react.total ? [spec, react] : [react, spec];
	if (weak.total > first.total) return weak;
	if (second.total <= first.total * CLOSE_CALL) return first;
	return { band: "weak", cues: ["a close call", ...first.cues.slice(0, 1), ...second.cues.slice(0, 1)] };
}

/** Reading and analysing lead up to the real order as often as they are it. */
function namesWork(order: Order): boolean {
	const [band, weight] = leaningOf(order);
	return band !== "weak" && weight >= 1.8 && order.verb !== "inquire" && !order.isLoose;
}

/** An order's object can overrule its verb: to remove a button is to change a look. */
function leaningOf({ verb, term, object, rest }: Order): Leaning {
	if (has(object, "chore") && has(term, "build", "write", "revise", "remove")) return ["weak", 3];
	if (term.text === "build" && rest.length < 3) return LEANINGS.command;
	if (/^(?:give|provide|do a|给)/.test(term.text) && mentions(rest.slice(0, 5), "answer")) return LEANINGS.inquire;
	if (has(term, "build", "write", "design") && /^(?:plan|计划|方案)$/.test(object?.text ?? "")) return LEANINGS.plan;
	if (has(term, "revise", "change") && mentions(rest.slice(0, 6), "upkeep")) return LEANINGS.maintain;
	return (has(term, "remove", "rework") || term.text === "优化") && has(object, "interface")
		? LEANINGS.change
		: LEANINGS[verb];
}

function votesOf(clause: Clause): Vote[] {
	const { terms, orders, question } = clause;
	const vote = (band: Band, weight: number, kind: string, term: Term | undefined): Vote[] =>
		term ? [{ band, weight, cue: `${kind} "${term.text}"` }] : [];
	const find = (tag: Tag) => findTerm([clause], tag);
	if (terms.length < 5 && find("chat")) return vote("weak", 2.5, "small talk", find("chat"));
	return [
		...orders.flatMap((order) => {
			const [band, weight] = leaningOf(order);
			return vote(band, order.isLoose ? weight / 2 : weight, "verb", order.term);
		}),
		...defectsIn(clause).flatMap((term) => vote("spec", has(term, "defect", "setback") ? 3 : 1.3, "defect", term)),
		...vote("spec", 12, "no change yet", find("restraint")),
		...vote("spec", has(question, "choice") ? 5 : 2.8, "question", question),
		...vote("react", 1, "wish", orders.some(namesWork) ? undefined : find("wish")),
	];
}

/** The words that report something wrong. "Show a toast when the upload fails" reports nothing. */
export function defectsIn({ terms, orders }: Clause): Term[] {
	const producing = orders.find((order) => namesWork(order) && leaningOf(order)[0] === "react");
	const supposed = terms.findIndex((term) => term === producing?.term || has(term, "condition"));
	return (supposed < 0 ? terms : terms.slice(0, supposed)).filter((term, at) => {
		// "Issue 12" is a ticket, and "失败时" a condition.
		const isTicket = term.text === "issue" && /^\d/.test(terms[at + 1]?.text ?? "");
		return has(term, "defect", "setback", "elusive", "doubt") && !isTicket && !has(terms[at + 1], "moment");
	});
}
