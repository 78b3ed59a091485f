import { type Command, parse, type SyntaxNode } from "unbash";
import { argvOf, fieldsOf, inputOf, outputOf, textOf, type Variables } from "./expand.ts";
import { commitsOrPushes } from "./git-history.ts";
import { hasOption, splitOptions, valuesOf, words } from "./options.ts";
import { MAX_NESTING, nodesOf } from "./syntax.ts";
import { SHELLS, splitFind, splitGit, splitShell, unwrap } from "./wrappers.ts";

/** What the command line has defined so far. */
interface Scope {
	variables: Variables;
	functions: Map<string, SyntaxNode>;
	gitAliases: Map<string, string>;
	depth: number;
	/** Commands left to follow. Shared by all scopes, so that recursion can't multiply the work. */
	budget: { left: number };
}

/**
 * The git subcommand with which a command line would commit or push, if any.
 * It sees only the line: not scripts on disk, nor aliases in git's configuration files.
 */
export function findGitWrite(command: string): string | undefined {
	const budget = { left: 10_000 };
	return inTree(parse(command), {
		variables: new Map(),
		functions: new Map(),
		gitAliases: new Map(),
		depth: 0,
		budget,
	});
}

function firstOf<T>(items: Iterable<T>, find: (item: T) => string | undefined): string | undefined {
	for (const item of items) {
		const found = find(item);
		if (found) return found;
	}
	return undefined;
}

function inTree(root: SyntaxNode, scope: Scope): string | undefined {
	const { variables } = scope;
	const piped = new Map<SyntaxNode, string | undefined>();
	return firstOf(nodesOf(root), (node) => {
		if (node.type === "Function") scope.functions.set(node.name.value, node.body);
		if (node.type === "Assignment") {
			const { name, value } = node;
			variables.set(name, value.type === "Word" ? [textOf(value, variables)] : fieldsOf(value, variables));
		}
		if (node.type === "Pipeline") {
			let text: string | undefined;
			for (const stage of node.commands) {
				piped.set(stage, text);
				text = stage.type === "Command" ? outputOf(stage, variables, text) : undefined;
			}
		}
		if (node.type === "For") {
			const values = node.wordlist?.flatMap((word) => fieldsOf(word, variables)) ?? [];
			return firstOf(values, (value) => {
				variables.set(node.name.value, [value]);
				return nested(scope, (inner) => inTree(node.body, inner));
			});
		}
		return node.type === "Command" ? inCommand(node, piped.get(node), scope) : undefined;
	});
}

function inCommand(command: Command, piped: string | undefined, scope: Scope): string | undefined {
	return inArgv(argvOf(command, scope.variables), inputOf(command, scope.variables) ?? piped, scope);
}

function nested(scope: Scope, find: (inner: Scope) => string | undefined, parameters?: string[]): string | undefined {
	if (scope.depth >= MAX_NESTING || scope.budget.left-- <= 0) return undefined;
	const variables = parameters ? new Map(scope.variables).set("@", parameters) : scope.variables;
	return find({ ...scope, variables, depth: scope.depth + 1 });
}

function inScript(source: string | undefined, scope: Scope, parameters?: string[]): string | undefined {
	return source ? nested(scope, (inner) => inTree(parse(source), inner), parameters) : undefined;
}

function inArgv([path = "", ...args]: string[], input: string | undefined, scope: Scope): string | undefined {
	const run = (argv: string[]) => nested(scope, (inner) => inArgv(argv, input, inner));
	const program = path.replace(/^.*[\\/]|\.exe$/gs, "");
	const body = scope.functions.get(path);
	const called = body && nested(scope, (inner) => inTree(body, inner), args);
	if (called) return called;
	if (program === "git") return inGit(args, scope);
	if (program.startsWith("git-")) return inGit([program.slice("git-".length), ...args], scope);
	if (program === "eval") return inScript(args.join(" "), scope);
	if (program === "trap") return inScript(splitOptions(args).operands[0], scope);
	if (program === "watch") return inScript(splitOptions(args, { short: "n", ordered: true }).operands.join(" "), scope);
	if (program === "su" || program === "script")
		return inScript(valuesOf(splitOptions(args, { short: "c", long: ["--command"] }), "-c", "--command")[0], scope);
	if (program === "find") return firstOf(splitFind(args).commands, run);
	if (SHELLS.has(program) || program === "source" || program === ".") {
		const line = splitShell(args);
		const [first = "-"] = line.operands;
		if (hasOption(line, "-n")) return undefined;
		if (hasOption(line, "-c")) return inScript(first, scope, line.operands.slice(2));
		// A file name reads as a harmless command, while `<(echo …)` has been replaced by its text.
		return inScript(hasOption(line, "-s") || first === "-" || first === "/dev/stdin" ? input : first, scope);
	}
	const line = unwrap(program, args);
	if (!line || (program === "command" && hasOption(line, "-v", "-V"))) return undefined;
	if (program === "flock" && line.operands[0] === "-c") return inScript(line.operands[1], scope);
	if (program === "env" && hasOption(line, "-S", "--split-string"))
		return inScript([...valuesOf(line, "-S", "--split-string"), ...line.operands].join(" "), scope);
	if (program !== "xargs" || input === undefined) return run(line.operands);
	const slot = valuesOf(line, "-I", "-i").at(-1);
	if (slot === undefined) return run([...line.operands, ...words(input)]);
	return firstOf(input.split("\n"), (item) => run(line.operands.map((arg) => arg.split(slot || "{}").join(item))));
}

function inGit(args: string[], scope: Scope): string | undefined {
	const global = splitGit(args);
	const [subcommand = "", ...rest] = global.operands;
	if (hasOption(global, "-h", "--help", "--version")) return undefined;
	if (commitsOrPushes(subcommand, rest)) return subcommand;

	const settings = valuesOf(global, "-c");
	if (subcommand === "config") settings.push(rest.slice(-2).join("="));
	for (const setting of settings) {
		const [, name, value] = /^alias\.([^=]+)=(.*)$/is.exec(setting) ?? [];
		if (name && value) scope.gitAliases.set(name.toLowerCase(), value);
	}
	const alias = scope.gitAliases.get(subcommand.toLowerCase());
	if (alias) return inScript(`${alias.startsWith("!") ? alias.slice(1) : `git ${alias}`} "$@"`, scope, rest);

	const runner =
		subcommand === "submodule" ? rest.indexOf("foreach") : subcommand === "bisect" ? rest.indexOf("run") : -1;
	if (runner < 0) return undefined;
	const { operands } = splitOptions(rest.slice(runner + 1), { ordered: true });
	return operands.length === 1 ? inScript(operands[0], scope) : nested(scope, (it) => inArgv(operands, undefined, it));
}
