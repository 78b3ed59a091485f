// Tells whether the user's message asks for an answer that repeats itself.

const PRODUCE =
	/\b(?:write|print|say|output|type|list|generate|give|produce|make|create|show|fill|sing|copy|echo)\b|写|输出|打印|说|生成|列|给我|抄/
		.source;
const TEN_OR_MORE =
	/\d[\d,]*\d|\b(?:ten|twelve|fifteen|dozen|twenty|thirty|forty|fifty|sixty|eighty|hundred|thousand)s?\b|[十百千万]/
		.source;
const COPIES = /(?:[\w-]+ ){0,3}(?:times|copies|cards|paragraphs|verses)\b|x\b|[遍次份段张]/.source;
/** A list of fewer entries is too short to be taken for a loop, so a loop after it is a real one. */
const THIRTY_OR_MORE =
	/[3-9]\d|\d[\d,]+\d|\b(?:thirty|forty|fifty|sixty|eighty|hundred|thousand)s?\b|[三四五六七八九]十|[百千万]/.source;
const ENTRIES = /(?:[\w-]+ ){0,3}(?:lines|rows|items|entries|sentences|days|weeks|months|steps)\b|[行条句个天周]/
	.source;

const ASKS = new RegExp(
	[
		`(?:${PRODUCE})[^]{0,200}?(?:(?:${TEN_OR_MORE}) ?(?:${COPIES})|(?:${THIRTY_OR_MORE}) ?(?:${ENTRIES}))`,
		`(?:${TEN_OR_MORE}) ?(?:times|copies|[遍份])[^.。]{0,20}(?:${PRODUCE})`,
		/(?:^|[.:,!?]\s|\b(?:please|and|then|now|just|you|to) )repeat\b|\b(?:keep repeating|lorem ipsum|bottles of beer)\b/
			.source,
		`(?:${PRODUCE})[^.。]{0,200}\\b(?:over and over|repeatedly|repeated)\\b`,
		/(?<!不要|别|避免|不)重复(?:[^，。]{0,40}[遍次]|输出|打印|写|说|这|以?下)/.source,
		/\b[01] (?:to|through) \d{2}|[01一] ?数?到 ?(?:\d{2}|.?[百千])/.source,
	].join("|"),
	"im",
);

export const asksForRepetition = (prompt: string) => ASKS.test(prompt);
