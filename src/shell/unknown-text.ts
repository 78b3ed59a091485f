// Gives a word of a command line as text. What only exists at run time is marked in it by one of
// two private-use characters.
import type { Command, ParsedScript, SyntaxNode } from "unbash";
import { childrenOf, nodesOf } from "./syntax.ts";

/** Stands for any number of file or revision names: operands, never options. */
export const NAMES = "\uE000";
/** Stands for any text at all, options included. */
export const ANYTHING = "\uE001";

export function isFixed(text: string): boolean {
	return !text.includes(NAMES) && !text.includes(ANYTHING);
}

/** Whether the argument could turn out to be an option that can't be read off its text. */
export function hidesOption(text: string): boolean {
	const name = text.replace(/^(--[\w-]+)=.*/s, "$1");
	return text.includes(ANYTHING) || (!isFixed(name) && name.replaceAll(NAMES, "").startsWith("-"));
}

const PRINTS_NAMES =
	/^(pwd|ls|which|realpath|dirname(?! -)|find|git (rev-parse|merge-base|ls-files|describe|branch --show-current)|(grep|rg) (-[rRiEF]*l[rRiEF]*|--files))( |$)/;
/** Filters that pass on some of their input's lines, unchanged. */
const KEEPS_LINES = /^((head|tail)( -n ?\+?\d+| -\d+)?|sort( -[ruVz]+)?|uniq|grep( -[viEF]+)* [^-\s]\S*)$/;

function textOfCommand(node: SyntaxNode | undefined): string {
	if (node?.type !== "Command") return "";
	return [node.name, ...node.args].map((word) => (word?.type === "Word" ? word.value : "")).join(" ");
}

function printsNames(stages: readonly (SyntaxNode | undefined)[]): boolean {
	const [first = "", ...filters] = stages.map(textOfCommand);
	return PRINTS_NAMES.test(first) && !/ -(printf|exec)/.test(first) && filters.every((it) => KEEPS_LINES.test(it));
}

function stagesOf(script: ParsedScript | undefined): readonly (SyntaxNode | undefined)[] {
	const only = script?.commands.length === 1 ? script.commands[0]?.command : undefined;
	return only?.type === "Pipeline" ? only.commands : [only];
}

/** The commands that are fed names: `xargs` or `while read` after the likes of `find`. */
function commandsFedNames(script: ParsedScript): Set<SyntaxNode> {
	const fed = new Set<SyntaxNode>();
	for (const node of nodesOf(script)) {
		if (node.type !== "Pipeline") continue;
		const at = node.commands.findIndex((stage) => stage.type === "While" || /^xargs /.test(textOfCommand(stage)));
		const stage = node.commands[at];
		const reader = stage?.type === "While" ? stage.clause.commands[0]?.command : stage;
		if (reader?.type === "Command" && !reader.redirects.length && printsNames(node.commands.slice(0, at)))
			fed.add(reader);
	}
	return fed;
}

/** A word without quotes, its expansions marked. `unsure` variables may hold anything. */
export function markedText(node: SyntaxNode, unsure: ReadonlySet<string> = new Set()): string {
	const joined = () =>
		childrenOf(node)
			.map((child) => markedText(child, unsure))
			.join("");
	switch (node.type) {
		case "Word":
			return node.parts ? joined() : node.value;
		case "DoubleQuoted":
			return joined();
		case "Literal":
		case "SingleQuoted":
		case "AnsiCQuoted":
			return node.value;
		case "Glob":
		case "ExtendedGlob":
		case "ProcessSubstitution":
		case "ArithmeticExpansion":
			return NAMES;
		case "BraceExpansion":
			return /[{,]['"\\]*-|[$`]|[{,][,}]/.test(node.text) ? ANYTHING : NAMES;
		case "CommandExpansion":
			return printsNames(stagesOf(node.script)) ? NAMES : ANYTHING;
		case "SimpleExpansion":
		case "ParameterExpansion": {
			const name = node.type === "SimpleExpansion" ? node.text.slice(1) : node.parameter;
			const plain = node.type === "SimpleExpansion" || !(node.operation || node.prefix);
			return plain && /^[a-z]\w*$/i.test(name) && !unsure.has(name) ? NAMES : ANYTHING;
		}
		default:
			return ANYTHING;
	}
}

export function argvOf({ name, args }: Command, unsure?: ReadonlySet<string>): string[] {
	return name ? [name, ...args].map((word) => markedText(word, unsure)) : [];
}

/** Whether a value could act as an option once expanded, as `$unset-x` does too. */
function mayHoldOption(text: string): boolean {
	return text.includes(ANYTHING) || new RegExp(`(^|\\s)${NAMES}*-`).test(text);
}

export interface TextFlow {
	/** The variables that the script may set to something other than names. */
	unsure: ReadonlySet<string>;
	fedNames: ReadonlySet<SyntaxNode>;
}

export function traceText(script: ParsedScript): TextFlow {
	const fedNames = commandsFedNames(script);
	const settings: [name: string, values: readonly SyntaxNode[] | undefined][] = [["REPLY", undefined]];
	for (const node of nodesOf(script)) {
		if (node.type === "Assignment") settings.push([node.name, [node.value]]);
		if (node.type === "For") settings.push([node.name.value, node.wordlist]);
		if (node.type === "Command" && node.name?.value === "read" && !fedNames.has(node))
			for (const arg of node.args) settings.push([arg.type === "Word" ? arg.value : arg.name, undefined]);
	}
	// Doubt spreads from one variable to those built from it, in any order, since a loop runs its
	// body again.
	const unsure = new Set<string>();
	for (let known = -1; known < unsure.size; ) {
		known = unsure.size;
		for (const [name, values] of settings)
			if (!values || values.some((value) => mayHoldOption(markedText(value, unsure)))) unsure.add(name);
	}
	return { unsure, fedNames };
}
