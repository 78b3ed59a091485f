// Tells whether a sed script or an awk program does nothing but print.
import { hasOnlyOptions, splitOptions, valuesOf, words } from "./options.ts";
import { isFixed } from "./unknown-text.ts";

const SED_OPTIONS = words(`-n -E -r -e -s -u -z --quiet --silent --regexp-extended --expression --separate
	--unbuffered --null-data --posix --sandbox`);

/** A delimiter inside a bracket expression doesn't end the pattern. */
const SED_BRACKET = String.raw`\[(?:\^|(?!\^))(?:\]|(?!\]))(?:\[:\w+:\]|\[(?![:.=])|[^\[\]\n])*\]`;
const SED_ADDRESS = String.raw`(?:\d+(?:~\d+)?|\$|[+~]\d+|/(?:\\.|${SED_BRACKET}|[^\\/\[\n])*/[IM]*)`;
const SED_PATTERN = String.raw`(?:\\.|${SED_BRACKET}|(?!\k<end>)[^\\\[\n])*`;
const SED_REPLACEMENT = String.raw`(?:\\.|(?!\k<end>)[^\\\n])*`;
const SED_SUBSTITUTE = String.raw`s(?<end>[/|#,@!%_~])${SED_PATTERN}\k<end>${SED_REPLACEMENT}\k<end>[gpiImM\d]*`;
/** One command that at most prints: `w`, `W`, `e` and the `w` and `e` flags of `s` are absent. */
const SED_COMMAND = new RegExp(
	String.raw`[\s;]*(?:${SED_ADDRESS}(?: *, *${SED_ADDRESS})? *)?(?:! *)?` +
		String.raw`(?:\{|(?:[pPdDnNgGhHxlzF=}]|[qQ]\d*|${SED_SUBSTITUTE})(?= *(?:[;}\n]|$)))`,
	"gy",
);

function sedScriptPrints(script: string): boolean {
	return isFixed(script) && /^[\s;]*$/.test(script.replace(SED_COMMAND, ""));
}

export function sedReads(args: string[]): boolean {
	const line = splitOptions(args, { short: "e", long: ["--expression"] });
	const scripts = valuesOf(line, "-e", "--expression");
	return (
		hasOnlyOptions(line, SED_OPTIONS) && (scripts.length ? scripts : line.operands.slice(0, 1)).every(sedScriptPrints)
	);
}

export function awkReads(args: string[]): boolean {
	const line = splitOptions(args, { short: "Fv", ordered: true });
	const program = line.operands[0] ?? "";
	if (!hasOnlyOptions(line, ["-F", "-v"]) || !isFixed(program)) return false;
	if (/system|@|\|/.test(program.replaceAll("||", ""))) return false;
	// Before the first `print`, `>` compares. After it, `>` may redirect to a file.
	const print = program.indexOf("print");
	return print < 0 || !program.slice(print).replaceAll(">=", "").includes(">");
}
