import type { Clause, Order } from "./clauses.ts";
import type { Request } from "./request.ts";
import { has, type Term } from "./terms.ts";
import type { Band } from "./types.ts";
import type { Verb } from "./verb.ts";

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
	look: ["spec", 0.7],
	command: ["weak", 1.5],
	proceed: ["weak", 1.5],
};

/** Each further vote of one kind for a band counts this much of the one before. */
const ECHO = 0.4;
const FRAGMENT_TERMS = 12;

export function bandOf(request: Request, clauses: Clause[]): { band: Band; cues: string[] } {
	const votes = [orderVotes(clauses), clauses.flatMap(defectVotes), clauses.flatMap(formVotes)].flatMap(damp);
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

/** The first order that names real work is the main one; later ones are usually its details. */
function orderVotes(clauses: Clause[]): Vote[] {
	const orders = clauses.flatMap((clause) => clause.orders);
	let scale = 1;
	return orders.map((order) => {
		const [band, weight] = leaning(order);
		const vote = { band, weight: weight * scale, cue: `verb "${order.text}"` };
		// Reading and analysing come before the real order as often as they are it.
		if (band !== "weak" && weight >= 1.8 && order.verb !== "inquire") scale = 0.7;
		return vote;
	});
}

function leaning({ verb, text, object, rest }: Order): [Band, number] {
	const makes = verb === "build" || verb === "write";
	if (has(object, "chore") && (makes || verb === "revise" || verb === "remove")) return ["weak", 3];
	if (text === "build" && (rest.length === 0 || (rest.length < 4 && /^(?:the|it)$/.test(rest[0]?.text ?? "")))) {
		if (!has(object, "interface")) return VERB_VOTES.command;
	}
	if (makes && has(object, "blueprint") && /plan|计划|方案|strategy/.test(object?.text ?? "")) return ["spec", 3];
	if (["remove", "maintain", "revise"].includes(verb) && has(object, "interface")) {
		if (!/refactor|migrate|重构|迁移/.test(text)) return ["react", 2];
	}
	if (/^(?:replace|switch|use|rewrite|improve|reduce|sync|替换|改用|换用|重写|同步|改进)$/.test(text))
		return ["spec", 1.2];
	if (verb === "look" && /^(?:read|阅读|读取|读一下|help)$/.test(text)) return ["weak", 0.6];
	return VERB_VOTES[verb];
}

/** "Show a toast when the upload fails" names a failure but reports none. */
function defectVotes({ terms, orders }: Clause): Vote[] {
	const producing = orders.find((order) => leaning(order)[0] === "react" && order.verb !== "revise");
	const described = producing ? terms.length - producing.rest.length : terms.length;
	const supposed = terms.findIndex((term) => /^(?:if|unless|in case|如果|若|避免|防止)$/.test(term.text));
	return terms.flatMap((term, at): Vote[] => {
		const weight = has(term, "defect") ? 2.6 : has(term, "elusive") ? 1.5 : has(term, "doubt") ? 1.1 : 0;
		if (weight === 0) return [];
		const reported = at < described && (supposed < 0 || at < supposed);
		return [{ band: "spec", weight: reported ? weight : weight / 4, cue: `defect "${term.text}"` }];
	});
}

function formVotes({ terms, question }: Clause): Vote[] {
	const vote = (band: Band, weight: number, kind: string, term: Term | undefined): Vote[] =>
		term ? [{ band, weight, cue: `${kind} "${term.text}"` }] : [];
	const chat = terms.find((term) => has(term, "chat"));
	if (chat) return vote("weak", 2.5, "small talk", chat);
	if (question) return vote("spec", has(question, "asking") ? 1.6 : 2.8, "question", question);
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
