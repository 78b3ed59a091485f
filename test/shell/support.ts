import * as fc from "fast-check";

/** One command a line, with backslashes as typed. */
export function lines(strings: TemplateStringsArray, ...values: string[]): string[] {
	return String.raw(strings, ...values)
		.trim()
		.split(/\n\s*/);
}

const PIECES = [
	..." \n\t'\"`\\$(){}[]<>|&;#=*!-",
	..."$( ${ $(( << <( if do done case x=  sh -c eval echo f()".split(" "),
];

/** Mostly malformed shell text. */
export const shellNoise = fc.array(fc.constantFrom(...PIECES), { maxLength: 20 }).map((pieces) => pieces.join(""));
