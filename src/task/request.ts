// Reduces a message to what its author asks, leaving out pasted code, logs and errors.
import { splitBlocks } from "./blocks.ts";
import { type Clause, clausesOf } from "./clauses.ts";
import { maskNames } from "./names.ts";
import type { Term } from "./terms.ts";

export interface Request {
	clauses: Clause[];
	/** The terms of all the clauses. */
	terms: Term[];
	pastedError: boolean;
	/** The number of bulleted or numbered lines. */
	listItems: number;
}

/** People ask before or after what they paste, so only this much of each end is read. */
const END_LENGTH = 3000;
const FENCES_READ = 4;

const ERROR_OUTPUT = [
	/\b[A-Z]\w{0,40}(?:Error|Exception)(?::| at )/,
	/^\W{0,8}(?:Error|error|fatal|panic|Uncaught|warning)(?:\[\w+\])?:/,
	/\b(?:ERROR|FATAL|FAIL|FAILED)\b(?![ ,]{1,2}(?:and|or|level))|ERR!|: (?:fatal )?error\b|\berror [A-Z]{2}\d/,
	/Traceback \(most|panicked at|Segmentation fault|command not found|No such file|Cannot (?:find|read) |\bENOENT\b/,
	/^\s*at \S.{0,200}:\d+|^Error$|(?:^|\] )Failed to |\bERR_[A-Z]|Module not found/,
];
const CODE_OR_LOG = [
	/[{}]\s*[,;)]*$|[)\]"'];$|^\s*[)\]][,;]?$/,
	/^\s*(?:\/\/|\/\*|[$❯│|+] ?\S|@@|\[?\d{2,4}[-:/]\d\d[-:/]\d\d|\[?(?:INFO|DEBUG|WARN)|File "|<\/?[a-z][^>]*>$)/,
	/^\s*(?:(?:const|let|var) \w+ ?[=:]|(?:def|class|func|fn) \w+[(:]|from \S+ import |import \S+$|import .* from ["'])/,
	/^\s*(?:[\w.[\]]+ [+-]?= |"[\w-]+": |[\w.]+\(.*\)$)|^(?: {4}|\t)\s*(?:return|if|for|raise|else)\b/,
];
const LIST_MARKER = /^\s*(?:[-*•] |\d{1,2}(?:[.)] |[.)、](?!\d)))/;

export function readRequest(text: string): Request {
	const { loose, fenced } = splitBlocks(text);
	const lines: string[] = [];
	let pastedError = fenced.slice(0, FENCES_READ).some((fence) => linesOf(fence).some((line) => errorAt(line) >= 0));
	let listItems = 0;
	for (const whole of linesOf(loose)) {
		const at = errorAt(whole);
		if (at >= 0) pastedError = true;
		const line = at < 0 ? whole : whole.slice(0, at);
		if (isPasted(line)) continue;
		if (LIST_MARKER.test(line)) listItems++;
		lines.push(maskNames(line.replace(LIST_MARKER, "")));
	}
	const clauses = clausesOf(lines.join("\n"));
	return { clauses, terms: clauses.flatMap(({ terms }) => terms), pastedError, listItems };
}

function linesOf(text: string): string[] {
	const trimmed = text.trim();
	const ends =
		trimmed.length > 2 * END_LENGTH ? `${trimmed.slice(0, END_LENGTH)}\n${trimmed.slice(-END_LENGTH)}` : trimmed;
	return ends
		.split("\n")
		.map((line) => line.trimEnd())
		.filter(Boolean);
}

/** Where error output starts in a line, or -1. */
function errorAt(line: string): number {
	return ERROR_OUTPUT.map((pattern) => line.search(pattern)).find((at) => at >= 0) ?? -1;
}

/** A sentence may end in a scrap of code, so a line that starts with plain words is kept. */
function isPasted(line: string): boolean {
	return !/^(?:[A-Za-z',]+ ){4}|^[\u4e00-\u9fff]{2}/.test(line) && CODE_OR_LOG.some((pattern) => pattern.test(line));
}
