// Finds the git and gh commands in a command line, looking inside wrappers and inline scripts.
// It reads only the line: what a script on disk does is found out afterwards, from the repository.
import { type Command, parse, type SyntaxNode } from "unbash";
import { hasOption, splitOptions, valuesOf, words } from "./options.ts";
import { launchedLine, powerShellCommands, WINDOWS_LAUNCHERS } from "./powershell.ts";
import { programReads } from "./readers.ts";
import { MAX_NESTING, nodesOf } from "./syntax.ts";
import { argvOf, NAMES } from "./unknown-text.ts";
import { SHELLS, splitFind, splitGit, splitShell, unwrap } from "./wrappers.ts";

export type Dialect = "bash" | "powershell";
/** A program, then its arguments. Expansions are marked, not resolved. */
type Argv = string[];

/** These tell `npx git reset` from `apt install git curl`, where `git` is only a word. */
const WELL_KNOWN_VERBS = new Set(
	words(`add am apply branch checkout cherry-pick clean commit merge mv pull push rebase reset restore revert rm
		stash switch tag update-ref worktree api gist issue pr release repo workflow`),
);

export function gitCommandsIn(source: string, dialect: Dialect, depth = 0): Argv[] {
	if (depth > MAX_NESTING) return [];
	if (dialect === "powershell")
		return powerShellCommands(source).flatMap(({ argv, input }) => started(argv, input, depth));
	const piped = new Map<SyntaxNode, string>();
	const assigned = new Map<string, string>();
	return [...nodesOf(parse(source))].flatMap((node) => {
		if (node.type === "Pipeline") {
			const [first, ...later] = node.commands;
			if (first?.type === "Command") for (const stage of later) piped.set(stage, printedBy(first));
		}
		if (node.type === "Assignment" && node.value.type === "Word") assigned.set(`$${node.name}`, node.value.value);
		if (node.type !== "Command" || !node.name) return [];
		// A variable may hold a command with its first arguments.
		const program = assigned.get(node.name.value)?.match(/\$.*|\S+/gs) ?? [node.name.value];
		const argv = [...program, ...argvOf(node).slice(1)];
		return started(argv, inputOf(node) || (piped.get(node) ?? ""), depth);
	});
}

function inputOf({ redirects }: Command): string {
	const input = redirects.findLast(({ operator }) => operator.startsWith("<<"));
	return (input?.type === "HereDoc" ? input.body.text : input?.target?.value) ?? "";
}

function printedBy(command: Command): string {
	const [program, ...args] = argvOf(command);
	return program === "echo" || program === "printf" ? args.join(" ").replaceAll("\\n", "\n") : inputOf(command);
}

function nameOf(path: string): string {
	return path.toLowerCase().replace(/^.*[\\/]|\.(exe|cmd)$/gs, "");
}

/** The git and gh commands that one command comes down to. `input` is its standard input. */
function started([path = "", ...args]: Argv, input: string, depth: number): Argv[] {
	if (depth > MAX_NESTING) return [];
	// `$GIT`, `$(which git)` and `$env:GIT_EXE` are taken at their word.
	const program = /^[$`].*\bgit(_\w+)?\W*$/i.test(path) ? "git" : nameOf(path);
	if (program === "git" || program === "gh") return [[program, ...args]];
	if (/[\\/]git-core[\\/]git-/.test(path)) return [["git", program.slice("git-".length), ...args]];

	const script = (source = "", dialect: Dialect = "bash") => gitCommandsIn(source, dialect, depth + 1);
	const command = (argv: Argv) => started(argv, input, depth + 1);
	if (program === "eval") return script(args.join(" "));
	if (program === "trap") return script(splitOptions(args).operands[0]);
	if (program === "find") return splitFind(args).commands.flatMap(command);
	if (WINDOWS_LAUNCHERS.test(program)) return script(launchedLine(args) || input, "powershell");
	if (SHELLS.has(program)) {
		const line = splitShell(args);
		if (hasOption(line, "-n")) return [];
		return script(hasOption(line, "-c") ? line.operands[0] : line.operands.length === 0 ? input : "");
	}
	const line = unwrap(program, args);
	if (line) {
		const [split] = program === "env" ? valuesOf(line, "-S", "--split-string") : [];
		if (split) return script(split);
		if (program === "command" && hasOption(line, "-v", "-V")) return [];
		return command(program === "xargs" ? [...line.operands, NAMES] : line.operands);
	}
	if (programReads(program, args)) return [];
	// Any other program may be a runner, as in `uv run git stash` and `su -c "git stash"`.
	const at = args.findIndex((arg) => /^(git|gh|(ba|z)?sh)$/.test(nameOf(arg)));
	const inline = args.find((_arg, index) => /^(-[a-z]*c|--command)$/.test(args[index - 1] ?? ""));
	const suspects = [...(at < 0 ? [] : command(args.slice(at))), ...script(inline)];
	return suspects.filter(([, ...rest]) => WELL_KNOWN_VERBS.has(splitGit(rest).operands[0] ?? ""));
}
