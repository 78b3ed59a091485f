// Finds the command that another program runs, as in `env`, `xargs`, `find -exec` or `sh -c`.
import { type CommandLine, type OptionSyntax, splitOptions, words } from "./options.ts";

interface Wrapper extends OptionSyntax {
	/** Operands of its own that come before the command, such as a duration. */
	skips?: number;
}

/** The commonest programs that run the command given in their operands. */
const WRAPPERS = new Map<string, Wrapper>(
	Object.entries({
		builtin: {},
		command: {},
		env: { short: "uCSaP", long: words("--unset --chdir --split-string --argv0") },
		exec: { short: "a" },
		nice: { short: "n", long: ["--adjustment"] },
		nohup: {},
		sudo: { short: "ugCDhpRrTtU", long: words("--user --group --chdir --host --prompt --role --type") },
		time: { short: "fo", long: words("--format --output") },
		timeout: { short: "ks", long: words("--kill-after --signal"), skips: 1 },
		xargs: {
			short: "adEIJLnPs",
			attached: "eil",
			long: words("--arg-file --delimiter --max-args --max-procs --max-chars --process-slot-var"),
		},
	}),
);

export interface Wrapped extends CommandLine {
	/** `NAME=value` operands, which `env` and `sudo` put in the command's environment. */
	assignments: string[];
}

/** A wrapper's options, with its command as the operands. Undefined for any other program. */
export function unwrap(program: string, args: readonly string[]): Wrapped | undefined {
	const wrapper = WRAPPERS.get(program);
	if (!wrapper) return undefined;
	const line = splitOptions(args, { ...wrapper, ordered: true });
	const operands = line.operands.slice(wrapper.skips ?? (line.operands[0] === "-" ? 1 : 0));
	const command = operands.findIndex((operand) => !/^\w+=/.test(operand));
	const assignments = operands.splice(0, command < 0 ? operands.length : command);
	return { options: line.options, operands, assignments };
}

/** Separates the commands that `find` runs from the rest of its arguments. */
export function splitFind(args: readonly string[]): { own: string[]; commands: string[][] } {
	const own: string[] = [];
	const commands: string[][] = [];
	let command: string[] | undefined;
	for (const arg of args) {
		if (!command && /^-(exec|ok)(dir)?$/.test(arg)) {
			command = [];
			commands.push(command);
		} else if (command && (arg === ";" || (arg === "+" && command.at(-1) === "{}"))) command = undefined;
		else (command ?? own).push(arg);
	}
	return { own, commands };
}

export const SHELLS = new Set(words("sh bash dash zsh ksh ash"));

/** A shell's options and operands. With `-c`, the first operand is the script. */
export function splitShell(args: readonly string[]): CommandLine {
	const dashed = args.map((arg) => (/^\+[a-zA-Z]+$/.test(arg) ? `-${arg.slice(1)}` : arg));
	return splitOptions(dashed, { short: "oO", long: words("--rcfile --init-file"), ordered: true });
}

/** Git's own options, with the subcommand and its arguments as the operands. */
export function splitGit(args: readonly string[]): CommandLine {
	const long = words("--git-dir --work-tree --namespace --config-env --attr-source --super-prefix");
	return splitOptions(args, { short: "Cc", long, ordered: true });
}
