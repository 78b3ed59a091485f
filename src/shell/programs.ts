// Lists the programs that a command line starts, looking inside wrappers and inline scripts.
// It reads only the line: what a script on disk does is found out afterwards, from the repository.
import { type Command, parse, type SyntaxNode } from "unbash";
import { hasOption, splitOptions, valuesOf } from "./options.ts";
import { MAX_NESTING, nodesOf } from "./syntax.ts";
import { isFixed, markedText, NAMES } from "./unknown-text.ts";
import { SHELLS, splitFind, splitShell, unwrap } from "./wrappers.ts";

export type Dialect = "bash" | "powershell";
/** A program's name without its folder, then its arguments. Expansions are marked, not resolved. */
export type Argv = string[];

export function programsIn(source: string, dialect: Dialect, depth = 0): Argv[] {
	if (depth > MAX_NESTING) return [];
	if (dialect === "powershell") return powerShellCommands(source).flatMap((argv) => started(argv, "", depth));
	const piped = new Map<SyntaxNode, string>();
	const assigned = new Map<string, string>();
	return [...nodesOf(parse(source))].flatMap((node) => {
		if (node.type === "Pipeline") {
			const [first, ...later] = node.commands;
			if (first?.type === "Command") for (const stage of later) piped.set(stage, printedBy(first));
		}
		if (node.type === "Assignment") assigned.set(`$${node.name}`, markedText(node.value, new Set()));
		if (node.type !== "Command" || !node.name) return [];
		const argv = argvOf(node);
		argv.splice(0, 1, ...(assigned.get(node.name.value)?.split(" ") ?? argv.slice(0, 1)));
		// `$GIT`, `$(which git)`
		if (!isFixed(argv[0] ?? "") && /\bgit\W*$/i.test(node.name.text)) argv[0] = "git";
		return started(argv, inputOf(node) || (piped.get(node) ?? ""), depth);
	});
}

export function argvOf({ name, args }: Command): Argv {
	return name ? [name, ...args].map((word) => markedText(word, new Set())) : [];
}

function inputOf({ redirects }: Command): string {
	const input = redirects.findLast(({ operator }) => operator.startsWith("<<"));
	return (input?.type === "HereDoc" ? input.body.text : input?.target?.value) ?? "";
}

function printedBy(command: Command): string {
	const [program, ...args] = argvOf(command);
	return program === "echo" || program === "printf" ? args.join(" ").replaceAll("\\n", "\n") : inputOf(command);
}

/** The program itself, and those that it starts. */
function started([path = "", ...args]: Argv, input: string, depth: number): Argv[] {
	if (depth > MAX_NESTING) return [];
	const program = path.toLowerCase().replace(/^.*[\\/]|\.(exe|cmd)$/gs, "");
	const script = (source = "", dialect: Dialect = "bash") => programsIn(source, dialect, depth + 1);
	const command = (argv: Argv) => started(argv, input, depth + 1);
	const inner = (): Argv[] => {
		if (/[\\/]git-core[\\/]git-/.test(path)) return [["git", program.slice("git-".length), ...args]];
		if (program === "eval") return script(args.join(" "));
		if (program === "trap") return script(splitOptions(args).operands[0]);
		if (program === "find") return splitFind(args).commands.flatMap(command);
		if (/^(powershell|pwsh|cmd|iex|invoke-expression|start-process|start|saps)$/.test(program)) {
			const first = args.findIndex((arg, at) => !/^(-|\/+\w$)/.test(arg) && !/^-(ex|ep)/i.test(args[at - 1] ?? ""));
			const line = args.slice(first).filter((arg) => !/^-(ArgumentList|Args|Wait|NoNewWindow)$/i.test(arg));
			return script(line.join(" "), "powershell");
		}
		if (SHELLS.has(program)) {
			const line = splitShell(args);
			if (hasOption(line, "-n")) return [];
			return script(hasOption(line, "-c") ? line.operands[0] : line.operands.length === 0 ? input : "");
		}
		const line = unwrap(program, args);
		if (!line || (program === "command" && hasOption(line, "-v", "-V"))) return [];
		if (program === "env" && hasOption(line, "-S")) return script(valuesOf(line, "-S")[0]);
		if (program === "flock" && line.operands[0] === "-c") return script(line.operands[1]);
		return command(program === "xargs" ? [...line.operands, NAMES] : line.operands);
	};
	return [[program, ...args], ...inner()];
}

const POWERSHELL_TOKEN =
	/<#.*?#>|#[^\n]*|@(["'])\r?\n.*?\n\1@|\$[\w:]+\s*=|[;|&(){}\n]|(?:'[^']*'|"(?:`.|[^"`])*"|`.|[^\s;|&(){},'"`])+/gs;

/** Splits PowerShell into commands at every separator and bracket, which is enough to find git. */
function powerShellCommands(source: string): Argv[] {
	const commands: Argv[] = [[]];
	const nested: Argv[] = [];
	for (const [token] of source.replace(/`\r?\n/g, " ").matchAll(POWERSHELL_TOKEN)) {
		if (/^(<?#|@["'])/.test(token) || (token === "." && commands.at(-1)?.length === 0)) continue;
		if (/^([;|&(){}\n]|\$[\w:]+\s*=)$/.test(token)) commands.push([]);
		else commands.at(-1)?.push(token.replace(/["'`]/g, ""));
		if (token.startsWith('"'))
			for (const [, inner = ""] of token.matchAll(/\$\(([^)]*)\)/g)) nested.push(...powerShellCommands(inner));
	}
	return [...commands, ...nested].filter((argv) => argv.length > 0);
}
