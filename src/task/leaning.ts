import { has } from "./terms.ts";
import type { Band } from "./types.ts";
import type { Order, Verb } from "./verb.ts";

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
	plan: ["spec", 3.5],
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

/** A verb that may be no order at all counts this much. */
const LOOSE = 0.5;

/** The band that an order speaks for, and how strongly. Its object can overrule its verb. */
export function leaning(order: Order): [band: Band, weight: number] {
	const [band, weight] = fullLeaning(order);
	return [band, order.isLoose ? weight * LOOSE : weight];
}

function fullLeaning(order: Order): [band: Band, weight: number] {
	const { verb, term, object, rest } = order;
	const makes = verb === "build" || verb === "write";
	if (has(object, "chore") && (makes || verb === "revise" || verb === "remove")) return ["weak", 3];
	if (compiles(order)) return VERB_VOTES.command;
	if (asksForAnswer(order)) return VERB_VOTES.inquire;
	const proposes = (makes && !savesText(order)) || verb === "design";
	if (proposes && /^(?:plan|planning|strategy|计划|方案)$/.test(object?.text ?? "")) return VERB_VOTES.plan;
	if (verb === "revise" && rest.some((each) => each.text === "latest")) return VERB_VOTES.maintain;
	if (term.text === "make" && rest.some((each) => has(each, "quality"))) return VERB_VOTES.maintain;
	if (verb === "revise" && has(object, "versioned")) return VERB_VOTES.maintain;
	if (verb === "revise" && has(object, "prose")) return VERB_VOTES.change;
	const restyles = ["remove", "revise", "rework"].includes(verb) || /^(?:optimi[sz]e|simplify|优化)$/.test(term.text);
	return restyles && has(object, "interface") ? VERB_VOTES.change : VERB_VOTES[verb];
}

/** Reading and analysing lead up to the real order as often as they are it. */
export function namesWork(order: Order): boolean {
	const [band, weight] = leaning(order);
	return band !== "weak" && weight >= 1.8 && order.verb !== "inquire";
}

/** "Give me an overview" and "do a review" produce a reply, not a file. */
export function asksForAnswer({ term, rest }: Order): boolean {
	return (
		/^(?:give|provide|do|给出|给个|给一个|给我一个)$/.test(term.text) &&
		rest.slice(0, 5).some((each) => has(each, "answer"))
	);
}

/** "写入方案" and "make a plan file" put down what is already decided. */
function savesText({ term, rest }: Order): boolean {
	return /[入到进]$/.test(term.text) || rest.some((each) => /^(?:file|文件|§plan)$/.test(each.text));
}

/** "Build the project" runs the compiler. */
function compiles({ term, object, rest }: Order): boolean {
	if (term.text !== "build" || has(object, "interface")) return false;
	return rest.length === 0 || (rest.length < 4 && /^(?:the|it)$/.test(rest[0]?.text ?? ""));
}
