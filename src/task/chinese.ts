import { has, isChinese, type Term } from "./terms.ts";
import { isNoun, type Order, verbOf } from "./verb.ts";

/** A Chinese verb may stand anywhere in its clause, so it is an order unless it is forbidden, done or used as a noun. */
export function chineseOrders(terms: Term[]): Order[] {
	const orders: Order[] = [];
	// In "添加商品时报错", adding is the occasion, not the order.
	const occasion = terms.findIndex((term) => has(term, "moment"));
	let muted = occasion >= 0;
	for (const [at, term] of terms.entries()) {
		if (has(term, "negation", "past", "purpose") || /^(?:没有|还没|不再)$/.test(term.text)) muted = true;
		else if (at === occasion || (has(term, "lead") && !has(terms[at - 1], "negation"))) muted = false;
		const verb = verbOf(term);
		if (!verb || muted || (verb !== "fix" && !isOrdered(terms, at))) continue;
		orders.push({ verb, term, object: objectOf(terms, at), rest: terms.slice(at + 1), isLoose: !isMarked(terms, at) });
		// In "讲解初始化流程", what follows the inquiry is its topic.
		if (verb === "inquire" && term.text !== "给出") muted = true;
	}
	return endsInDefect(terms) ? orders.filter(({ term }) => !has(term, "build", "change", "remove", "command")) : orders;
}

/** "创建订单失败" reports a failure: its verb names a feature. */
function endsInDefect(terms: Term[]): boolean {
	const isRequest = terms.some((term) => has(term, "lead", "condition") || term.text === "一下");
	return !isRequest && terms.slice(-2).some((term) => has(term, "defect"));
}

function isOrdered(terms: Term[], at: number): boolean {
	const [before, term, after] = [terms[at - 1], terms[at], terms[at + 1]];
	if (after?.text === "一下" || (has(term, "write") && /[入到]$/.test(term?.text ?? ""))) return true;
	// "一个写正文的 agent" describes the agent.
	if (before?.text === "个" && terms.slice(at).some((each) => each.text === "的")) return false;
	if (has(after, "blueprint") && !has(term, "design", "write", "build", "inquire", "revise")) return false;
	// An English word in a Chinese sentence is usually a name.
	if (!isChinese(term?.text ?? "") && before && !has(before, "lead", "filler")) return false;
	if (has(after, "particle", "defect")) return has(before, "lead") && !has(after, "particle");
	return before?.text !== "的" && before?.text !== "不" && !has(before, "article", "defect", "doubt");
}

/** An order heads its clause, follows a lead-in or a fronted object, or takes a measure word. */
function isMarked(terms: Term[], at: number): boolean {
	const before = terms.slice(0, at);
	return (
		before.every((term) => has(term, "filler", "joint") || /^[§\d]/.test(term.text)) ||
		before.some((term) => has(term, "lead", "preposition", "source", "moment") || term.text === "用") ||
		/[一个成为]/.test(`${terms[at]?.text.at(-1)}${terms[at + 1]?.text[0]}`)
	);
}

/** The head noun comes last, and stands before the verb in a 把 or 将 sentence. */
function objectOf(terms: Term[], at: number): Term | undefined {
	const isHead = (term: Term) => isNoun(term) && term.text !== "文件";
	const before = terms.slice(0, at);
	const fronted = before.some((term) => has(term, "source")) ? undefined : before.findLast(isHead);
	return terms.slice(at + 1).findLast(isHead) ?? fronted;
}
