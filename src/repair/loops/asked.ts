// Tells how much repetition the user's message asks for, since that much is no loop.
import { splitBlocks } from "../../task/blocks.ts";

const PRODUCE =
	/\b(?:write|print|say|output|type|list|generate|give|produce|make|create|show|fill|sing|copy|echo|repeat|count)\b(?!\()|写|输出|打印|说|生成|列|给我|抄|重复|数/i;

/** "The last 50 lines" and "第120行" pick from something that exists. */
const PICKS = /(?<!(?:last|first|top|than|repeated|第|最后|前) ?)/.source;
const ENGLISH_TENS = ["ten", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const NUMBER = `(?<![\\w,.])(?:\\d[\\d,]*|(?:${ENGLISH_TENS.join("|")}|twelve|fifteen|dozen|hundred|thousand)s?\\b)|[十百千万][零一二三四五六七八九十百千]*`;
const COPIES =
	/ ?(?:(?:[\w-]+ ){0,3}(?:times|copies|cards|paragraphs|verses|lines|rows|items|entries|sentences|days|weeks|months|steps)\b|x\b|[遍次份段张行条句个天周])/
		.source;
const COUNT = new RegExp(
	`${PICKS}(${NUMBER})(?=${COPIES})|(?:\\bx|×) ?(\\d+)|(?:\\b[01] (?:to|through) |[01一] ?数?到 ?.??)(${NUMBER})`,
	"gi",
);

const ENDLESSLY = new RegExp(
	[
		/(?<!don['’]t |not )\brepeat (?:it|this|that|after|["'“]|the (?:word|phrase|sentence|line|text|following))/.source,
		/\b(?:keep repeating|lorem ipsum|bottles of beer)\b/.source,
		`(?:${PRODUCE.source})[^.。\n]{0,200}\\b(?:over and over|repeatedly|forever)\\b`,
		/(?<!不要|别|避免|不)重复(?:输出|打印|写|说|这|以?下)/.source,
	].join("|"),
	"i",
);

/** A number in words is known only by its last one, so it is taken at its largest: "hundred" is 999. */
function atMost(number: string): number {
	if (/^\d/.test(number)) return Number(number.replaceAll(",", ""));
	if (/thousand|[千万]/i.test(number)) return Number.POSITIVE_INFINITY;
	return /hundred|百/i.test(number)
		? 999
		: /dozen|十/i.test(number)
			? 99
			: 10 * (ENGLISH_TENS.indexOf(number.toLowerCase()) + 1 || 2) + 9;
}

/** Zero if it asks for none. Counts multiply, as in "20 verses, each 10 times". */
export function copiesAskedFor(prompt: string): number {
	const { loose } = splitBlocks(prompt);
	if (ENDLESSLY.test(loose)) return Number.POSITIVE_INFINITY;
	if (!PRODUCE.test(loose)) return 0;
	const counts = Array.from(loose.matchAll(COUNT), ([, ...numbers]) => atMost(numbers.find(Boolean) ?? ""));
	return counts.length > 0 ? counts.reduce((product, count) => product * Math.max(1, count)) : 0;
}
