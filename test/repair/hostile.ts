const OPEN = '<｜DSML｜invoke name="bash">';
const FIELD = '<｜DSML｜parameter name="command" string="true">';

/** Texts that would make a careless scanner read the rest of its input again at every step: `[start, unit]`. */
const PATTERNS = [
	["", "<"],
	["", "<｜DSML｜"],
	["", OPEN],
	["", OPEN + FIELD],
	["", `${OPEN + FIELD}x</parameter>\n`],
	["", `${OPEN + FIELD}x</｜DSML｜invoke>`],
	["", `\`${OPEN + FIELD}\` `],
	["```\n", `${OPEN + FIELD}\n`],
	["", `${OPEN}{"a":"`],
	["", `a<｜tool▁sep｜>{`],
	["", `Go. ${OPEN} x</｜DSML｜parameter>\n`],
	[OPEN + FIELD, "</parameter> "],
	["<｜DSML｜invoke", ' name="aaaaaaaa"'],
	['<｜DSML｜invoke name="', '" '],
	[OPEN, " "],
	[OPEN, "\n"],
	["</｜DSML｜invoke>", "`"],
];

export function hostileTexts(length) {
	return PATTERNS.map(([start, unit]) => `${start}${unit.repeat(length / unit.length)}x</｜DSML｜calls>`);
}
