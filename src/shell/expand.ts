import type { Command, SyntaxNode } from "unbash";
import { words } from "./options.ts";
import { childrenOf, MAX_NESTING, variableOf } from "./syntax.ts";

/** What the command line itself has put in each variable. `@` holds the positional parameters. */
export type Variables = Map<string, string[]>;

// These keep a variable that doubles itself from exhausting memory.
const MAX_VALUE_LENGTH = 100_000;
const MAX_ELEMENTS = 1000;

function lookUp(node: SyntaxNode, variables: Variables): string[] | undefined {
	const name = variableOf(node);
	if (name === undefined) return undefined;
	const value = /^[1-9]$/.test(name)
		? variables.get("@")?.slice(Number(name) - 1, Number(name))
		: variables.get(name === "*" ? "@" : name);
	const operation = node.type === "ParameterExpansion" ? node.operation : undefined;
	return value ?? (operation?.type === "Default" ? [textOf(operation.operand, variables)] : undefined);
}

/** A best guess at a word's text. An expansion that the command line doesn't settle stays as written. */
export function textOf(node: SyntaxNode, variables: Variables): string {
	if (node.type === "DoubleQuoted" || ((node.type === "Word" || node.type === "HereDocBody") && node.parts))
		return childrenOf(node)
			.map((part) => textOf(part, variables))
			.join("");
	if (node.type === "CommandExpansion" || node.type === "ProcessSubstitution") {
		// Each level of a nest resolves all those inside it, so a deep one would cost its depth squared.
		if (node.text.split(/[$<>]\(/).length > MAX_NESTING) return node.text;
		const command = node.script?.commands[0]?.command;
		return (command?.type === "Command" ? outputOf(command, variables) : undefined) ?? node.text;
	}
	const known = lookUp(node, variables)?.join(" ").slice(0, MAX_VALUE_LENGTH);
	if (known !== undefined) return known;
	if ("value" in node && typeof node.value === "string") return node.value;
	return "text" in node ? node.text : "";
}

/** The arguments that a word becomes: unquoted expansions split, and `"$@"` stays a list. */
export function fieldsOf(node: SyntaxNode, variables: Variables): string[] {
	if (node.type === "ArrayValue")
		return node.elements.flatMap((element) => fieldsOf(element, variables)).slice(0, MAX_ELEMENTS);
	const text = textOf(node, variables);
	const [part, ...others] = node.type === "Word" ? (node.parts ?? []) : [];
	if (!part || others.length) return [text];
	if (part.type === "BraceExpansion") return part.text.slice(1, -1).split(",");
	if (part.type === "DoubleQuoted") {
		const list = /^"\$(@|\{@\}|\{\w+\[@\]\})"$/.test(part.text) ? part.parts[0] : undefined;
		return (list && lookUp(list, variables)) ?? [text];
	}
	return part.type.endsWith("Expansion") && text !== part.text ? words(text) : [text];
}

export function argvOf(command: Command, variables: Variables): string[] {
	return command.name ? [command.name, ...command.args].flatMap((word) => fieldsOf(word, variables)) : [];
}

/** The text that a here-document, a here-string or `< <(echo …)` feeds to a command. */
export function inputOf(command: Command, variables: Variables): string | undefined {
	const redirect = command.redirects.findLast(({ operator }) => operator.startsWith("<"));
	const source = redirect?.type === "HereDoc" ? redirect.body : redirect?.target;
	return source && textOf(source, variables);
}

/** What a command prints, where the command line shows it. */
export function outputOf(command: Command, variables: Variables, input?: string): string | undefined {
	const [program, ...args] = argvOf(command, variables);
	if (program === "cat" || program === "tee") return inputOf(command, variables) ?? input;
	if (program === "which" || (program === "command" && args[0] === "-v") || program === "type") return args.at(-1);
	if (program === "echo")
		return args
			.join(" ")
			.replace(/^(-[neE]+ )+/, "")
			.replaceAll("\\n", "\n");
	if (program !== "printf") return undefined;
	const format = args.shift() ?? "";
	const filled = format.replace(/%[sb]/g, () => args.shift() ?? "");
	return [filled, ...args].join("\n").replaceAll("\\n", "\n");
}
