// Tells call markup that a reply shows or talks about from markup that it uses.

/** A run of markup and the prose on either side of it, as far as the next markup. */
interface Setting {
	before: string;
	after: string;
	/** The prose after the text's last markup. */
	closing: string;
	/** It carries DeepSeek's own tokens. */
	isMarked: boolean;
	isMultiline: boolean;
}

const CONTEXT = 400;
export const SENTENCE_END = /(?:(?<!\be\.g|\bi\.e)\.|[!?。！？…]|\p{Extended_Pictographic}\uFE0F?)[)）*]*$/u;
const SHOWS_EXAMPLE =
	/\b(?:for (?:example|instance)|e\.g\.|examples?|samples?|looks? like|like (?:this|so)|such as|this (?:shape|form)|would|could|might|syntax|format|wrote|said|says|printed|emitted|reads|contains|shows?)\b|示例|例如|比如|举例|例子|格式|写法|像这样|写道|样子/i;
const TITLES_EXAMPLE =
	/^[#*\s]*(?:(?:here(?: is|['’]s) )?(?:an? |one )?(?:example|sample)s?(?: \d+| calls?)?|示例|例子)[.。*\s]*$/i;
const ASKS_LEAVE =
	/^(?:sh(?:all|ould) i|may i|(?:do|would) you (?:want|like)|want me to|(?:if|once) you (?:approve|agree|confirm))\b|^(?:是否|要不要|需要我|要我).*[？?]/i;
const MEANS_TO_ACT =
	/\b(?:let me|let['’]s|i['’]ll|i will|i need to|i['’]m going to)\b(?! (?:\w+ )?(?:show|illustrate|demonstrate|explain|quote))|^\s*(?:now )?(?:read|check|list|look|runn|writ|open|add|search|creat|edit|fix|updat)ing\b|(?:让我|我来|先)(?:看|读|查|列|运行|检查|执行)|(?:我来|现在)修[复改]/i;
const LOOKS_AHEAD =
	/\b(?:let me(?! know)|let['’]s|(?:i|we)(?:['’]ll| will| can)|then|once|after|next|wait\w*|should)\b|然后|之后|接下来|再|等|稍/i;
const DISOWNS =
	/\b(?:do not|don['’]t|never|won['’]t|will not|not going to) (?:actually )?(?:run|execute) (?:it|this|that|the (?:following|above))\b(?! (?:again|yet|until))|\b(?:just|only) an? (?:example|illustration|sample)\b|(?:不要|不需要|无需|不会)执行|(?:只是|仅是|仅为).{0,6}示例/i;
const RETRACTS =
	/^(?:no[,.]|not yet\b|wait[,.]|hmm, no\b|actually, (?:no|don)|on second thought|scratch that|不对|不，|等等|算了)/i;

const count = (text: string, chars: RegExp) => text.match(chars)?.length ?? 0;

/** The sentence that leads up to the markup. */
const leadOf = (before: string) =>
	before
		.trim()
		.split(/(?<!e\.g)[.!?]\s+|[。！？\n](?!$)/)
		.at(-1) ?? "";

/** Whether the text ends by saying that the model is about to act. */
export const announcesCall = (before: string) => MEANS_TO_ACT.test(leadOf(before.slice(-CONTEXT)));

export function isBetweenQuotes(before: string, after: string): boolean {
	const left = before.split(/\n\s*\n/).at(-1) ?? "";
	const right = after.split(/\n\s*\n/)[0] ?? "";
	return [/`+/g, /["“”]/g, /[「」『』]/g].some((mark) => count(left, mark) % 2 === 1 && count(right, mark) % 2 === 1);
}

export function isInBlock(before: string): boolean {
	const [line = "", above = ""] = before.split("\n").reverse();
	return /^(?: {4}| {0,3}\t| {0,3}>)/.test(line) || /^ {0,3}>/.test(above);
}

function isInSentence(before: string, after: string, { isMarked, isMultiline }: Setting): boolean {
	const left = before.slice(before.lastIndexOf("\n") + 1);
	const right = after.split("\n", 1)[0]?.trim() ?? "";
	const followsSentence = SENTENCE_END.test(left.trimEnd()) && !/^\s*\d+\.\s*$/.test(left);
	// The model's own tokens often follow its last word directly, with or without a full stop.
	const isAttached = isMarked && (isMultiline ? /(?:[\p{L}\p{N})）]|[:：]\s*|\S`)$/u : /[:：]$/).test(left);
	// Markup that ends the reply and is glued to the last word is no part of a sentence.
	if (isMarked && !after.trim() && /[^\s`"'(（“「\p{Lo}]$/u.test(left)) return false;
	const isAnnounced = MEANS_TO_ACT.test(leadOf(left)) && (isMarked ? /(?:[:：]\s*|\p{L})$/u : /[:：]\s*$/).test(left);
	if (left.trim() && !followsSentence && !isAttached && !isAnnounced) return true;
	if (right && !(isMarked && (isMultiline ? /^[\p{Lu}\p{Lo}]/u : /^\p{Lu}/u).test(right))) return true;
	const lead = before.trim();
	return (
		lead !== "" &&
		!SENTENCE_END.test(lead) &&
		/^(?:[,;)，；]|(?:but|and|or|which|is|would|instead)\b|但)/.test(after.trim())
	);
}

/** A model that makes a call stops, or says what is next. One that shows a call talks about it. */
function isDiscussed(closing: string): boolean {
	return closing.trim() !== "" && !LOOKS_AHEAD.test(closing);
}

function isCalledAnExample(before: string, after: string, closing: string): boolean {
	const lead = leadOf(before);
	const presents = /[:：]\**$/.test(lead) && !MEANS_TO_ACT.test(lead);
	if (presents && (SHOWS_EXAMPLE.test(lead.slice(-60)) || isDiscussed(closing))) return true;
	if (TITLES_EXAMPLE.test(lead) || ASKS_LEAVE.test(lead) || ASKS_LEAVE.test(after.trim())) return true;
	return DISOWNS.test(lead) || RETRACTS.test(after.trim()) || DISOWNS.test(after.trim().split("\n", 1)[0] ?? "");
}

/** Whether the text after the last tag of a reply may belong to a call, since it is no sentence. */
export function mayBeArguments(rest: string): boolean {
	return !/\p{L}[.!?](?:\s|$)(?!.*["}])|[。！？](?!.*["}])|^ ?(?:(?:is|was|and|or|opens|starts|marks|means)\b|是|表示)/u.test(
		rest.slice(-CONTEXT),
	);
}

/** Whether markup outside any fence is being shown or talked about, rather than used. */
export function isShown(setting: Setting): boolean {
	const lineStart = setting.before.lastIndexOf("\n") + 1;
	const before = setting.before.slice(-CONTEXT);
	const after = setting.after.slice(0, CONTEXT);
	return (
		isInBlock(setting.before.slice(setting.before.lastIndexOf("\n", lineStart - 2) + 1)) ||
		isBetweenQuotes(before, after) ||
		isInSentence(before, after, setting) ||
		isCalledAnExample(before, after, setting.closing.slice(0, CONTEXT))
	);
}
