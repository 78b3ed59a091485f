// Decides whether a bash command line changes nothing, by walking its syntax tree against lists
// of what is known to be harmless.
import { type Command, parse, type Redirect, type SyntaxNode } from "unbash";
import { hasOnlyOptions, hasOption, splitOptions, valuesOf, words } from "./options.ts";
import { programReads } from "./readers.ts";
import { MAX_NESTING, nodesOf } from "./syntax.ts";
import { ANYTHING, argvOf, hidesOption, isFixed, markedText, NAMES, type TextFlow, traceText } from "./unknown-text.ts";
import { splitFind, splitShell, unwrap } from "./wrappers.ts";

/** All that may be put in a reader's environment. */
const HARMLESS_SETTING =
	/^((LC_\w+|LANG|TZ|TERM|COLUMNS|NO_COLOR|FORCE_COLOR|CLICOLOR|GIT_OPTIONAL_LOCKS)=.*|(GIT_|GH_)?PAGER=(cat)?)$/s;
/** Variables that the shell obeys, or that may be exported already and steer a reader. */
const STEERING_VARIABLE =
	/PATH$|^(IFS|ENV|HOME|SHELL|TMPDIR|PS4|POSIXLY_CORRECT)$|^(BASH|LD_|DYLD_|GIT_|XDG_|LESS)|PAGER|OPT/;

/** The options with which a wrapper does nothing but run its command. */
const HARMLESS_WRAPPERS = new Map(
	Object.entries({
		builtin: "",
		command: "-p",
		env: "-i -u -0 -C",
		nice: "-n",
		time: "-p",
		timeout: "-k -s --kill-after --signal --foreground --preserve-status",
		xargs: "-0 -r -n -L -P -d -I -i -t --null --no-run-if-empty --max-args --max-procs --delimiter",
	}),
);

/** Whether a command line does nothing but read. False for anything that is not understood. */
export function readsOnly(command: string): boolean {
	return scriptReads(command, 0);
}

function scriptReads(source: string, depth: number): boolean {
	if (!isFixed(source)) return false;
	const script = parse(source);
	const flow = traceText(script);
	for (const node of nodesOf(script)) if (!nodeReads(node, flow, depth)) return false;
	return true;
}

/** Judges the node alone; its children get their own turn. */
function nodeReads(node: SyntaxNode, flow: TextFlow, depth: number): boolean {
	switch (node.type) {
		case "Script":
			return !node.errors?.length;
		case "Command":
			return commandReads(node, flow, depth);
		case "Redirect":
			return redirectReads(node, node.target ? markedText(node.target, flow.unsure) : ANYTHING);
		case "Statement":
			return !node.background;
		case "For":
			return !STEERING_VARIABLE.test(node.name.value);
		case "CommandExpansion":
		case "ProcessSubstitution":
			return node.script !== undefined;
		case "ParameterExpansion":
			return node.prefix !== "!" && /^[\d@*]*$/.test(node.index?.text ?? "");
		case "Default":
			return !node.operator.endsWith("=");
		case "TestUnary":
			return node.operator !== "-v";
		// Arithmetic evaluates a variable's text, and can assign.
		case "ArithmeticWord":
			return /^\d+$/.test(node.value);
		case "Slice":
			return /^[\d -]*$/.test(node.offset.text + (node.length?.text ?? ""));
		case "Transform":
		case "Unknown":
		case "FileDescriptorVariable":
		case "Function":
		case "Coproc":
		case "Select":
			return false;
		default:
			return true;
	}
}

function redirectReads({ operator }: Redirect, target: string): boolean {
	if (operator === "<") return !/^\/dev\/(tcp|udp)\//.test(target);
	return /^\/dev\/(null|stdout|stderr)$/.test(target) || (operator.endsWith("&") && /^(\d+|-)$/.test(target));
}

function commandReads(command: Command, { unsure, fedNames }: TextFlow, depth: number): boolean {
	const assignments = command.prefix.filter((node) => node.type === "Assignment");
	if (!command.name) return assignments.every(({ name, index }) => !index && !STEERING_VARIABLE.test(name));
	const settings = assignments.map(({ name, value }) => `${name}=${markedText(value, unsure)}`);
	const argv = argvOf(command, unsure);
	const input = fedNames.has(command) ? NAMES : ANYTHING;
	if (argv[0] === "read") return settings.every((it) => it.startsWith("IFS=")) && setsPlainVariables(argv.slice(1));
	return settings.every((setting) => HARMLESS_SETTING.test(setting)) && argvReads(argv, depth, input);
}

function setsPlainVariables(args: string[]): boolean {
	const line = splitOptions(args, { short: "d" });
	return (
		hasOnlyOptions(line, ["-r", "-d"]) && line.operands.every((it) => /^\w+$/.test(it) && !STEERING_VARIABLE.test(it))
	);
}

/** `input` is the marker for what the command's standard input holds. */
function argvReads([path = "", ...args]: string[], depth: number, input = ANYTHING): boolean {
	if (depth > MAX_NESTING) return false;
	const program = path.replace(/^(\/usr)?\/bin\//, "");
	if (programReads(program, args)) return true;
	if (program === "find") return findReads(args, depth);
	if (program === "sh" || program === "bash") {
		const line = splitShell(args);
		const inline = hasOption(line, "-c") && hasOnlyOptions(line, words("-c -l -e -u"));
		return inline && scriptReads(line.operands[0] ?? ANYTHING, depth + 1);
	}
	return wrapperReads(program, args, depth, input);
}

function findReads(args: string[], depth: number): boolean {
	const { own, commands } = splitFind(args);
	if (args.some(hidesOption) || own.some((arg) => /^-(delete|fprint|fls)/.test(arg))) return false;
	return commands.every((command) =>
		argvReads(
			command.map((arg) => arg.replaceAll("{}", NAMES)),
			depth + 1,
		),
	);
}

function wrapperReads(program: string, args: string[], depth: number, input: string): boolean {
	const line = unwrap(program, args);
	const allowed = HARMLESS_WRAPPERS.get(program);
	if (!line || allowed === undefined) return false;
	if (program === "command" && hasOption(line, "-v", "-V")) return true;
	const own = args.slice(0, args.length - line.operands.length);
	if (!own.every(isFixed) || !hasOnlyOptions(line, words(allowed))) return false;
	if (!line.assignments.every((setting) => HARMLESS_SETTING.test(setting))) return false;
	if (!line.operands.length) return true;
	if (program !== "xargs") return argvReads(line.operands, depth + 1);
	const slot = valuesOf(line, "-I", "-i").at(-1);
	const filled = slot === undefined ? line.operands : line.operands.map((it) => it.replaceAll(slot || "{}", input));
	return argvReads([...filled, input], depth + 1);
}
