// Finds the commands whose effect would last only in a shell that stays open.
import { type Command, parse, type SyntaxNode } from "unbash";
import { hasOption, splitOptions, words } from "./options.ts";
import { nodesOf } from "./syntax.ts";

const CHANGES_STATE = new Set(words("cd pushd popd source ."));

/** Whether the line changes directory, exports a variable or sources a file, outside a subshell. */
export function changesShellState(command: string): boolean {
	for (const node of nodesOf(parse(command), runsInSameShell))
		if (node.type === "Command" && changesState(node)) return true;
	return false;
}

function runsInSameShell(node: SyntaxNode): boolean {
	if (node.type === "Pipeline") return node.commands.length === 1;
	if (node.type === "Statement") return !node.background;
	return node.type !== "Subshell" && node.type !== "Coproc" && node.type !== "Word" && node.type !== "Command";
}

function changesState(command: Command): boolean {
	const argv = [command.name?.value ?? "", ...command.args.map((arg) => (arg.type === "Word" ? arg.value : arg.text))];
	const [name = "", ...args] = argv.slice(argv.findIndex((word) => word !== "builtin" && word !== "command"));
	const line = splitOptions(args);
	if (name === "export") return line.operands.length > 0;
	if (name === "declare" || name === "typeset") return hasOption(line, "-x") && line.operands.length > 0;
	// `eval "$(tool init)"` is the usual way to set up an environment.
	if (name === "eval") return /^(\$\(|`)|(^|[\s;&])(cd|export|source)\s/.test(args.join(" "));
	return CHANGES_STATE.has(name);
}
