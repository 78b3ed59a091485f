// The programs that only read, and the arguments that would make one of them write.
import { ghReads } from "./gh-reads.ts";
import { gitReads } from "./git-reads.ts";
import { hasOnlyOptions, hasOption, type OptionSyntax, splitOptions, words } from "./options.ts";
import { awkReads, sedReads } from "./text-programs.ts";
import { hidesOption, isFixed } from "./unknown-text.ts";

/** No argument makes one of these write a file or run a program. */
const ALWAYS_READ = new Set(
	words(`: true false cd pushd popd dirs pwd ls dir cat tac nl head tail wc grep egrep fgrep echo which whereis type
		stat du df basename dirname realpath readlink cut tr rev paste join comm cmp diff column fold fmt expand
		unexpand od hexdump strings md5sum sha1sum sha256sum sha512sum shasum cksum seq expr jq uname arch whoami id
		groups nproc uptime free ps pgrep printenv locale getconf sleep zcat exit break continue`),
);

const VERSIONED = new Set(
	words(`node npm npx pnpm yarn bun deno tsc python python3 pip pip3 uv ruby gem perl php java javac mvn go cargo
		rustc rustup gcc g++ cc clang make cmake dotnet swift docker bash zsh curl wget gh rg sed awk find`),
);

function asksVersion(program: string, args: string[]): boolean {
	if (args.length !== 1 || !VERSIONED.has(program.replace(/^(python3)\.\d+$/, "$1"))) return false;
	return (
		args[0] === "--version" ||
		/^((node|npm|pnpm|yarn|bun|tsc|php|ruby) -v|(python[\d.]*|cargo|rustc) -V|javac? -version|go version)$/.test(
			`${program} ${args[0]}`,
		)
	);
}

type Rule = (args: string[]) => boolean;

/** `--` may be another option's value, so it doesn't end the search. */
function without(writers: string, syntax?: OptionSyntax): Rule {
	return (args) => args.every((arg) => !hasOption(splitOptions([arg], syntax), ...words(writers)));
}

/** For programs whose second operand is an output file. */
function oneOperand(syntax: OptionSyntax): Rule {
	return (args) => {
		const { operands } = splitOptions(args, { ...syntax, ordered: true });
		return operands.length <= 1 && args.every(isFixed);
	};
}

function only(options: string, syntax: OptionSyntax, operand: RegExp): Rule {
	return (args) => {
		const line = splitOptions(args, syntax);
		return hasOnlyOptions(line, words(options)) && line.operands.every((text) => operand.test(text));
	};
}

/** Programs that read unless an argument says otherwise. */
const RULES = new Map<string, Rule>(
	Object.entries({
		git: gitReads,
		gh: ghReads,
		sed: sedReads,
		awk: awkReads,
		gawk: awkReads,
		mawk: awkReads,
		sort: without("-o --output --compress-program", { short: "ktST" }),
		tree: without("-o -R"),
		rg: without("--pre --hostname-bin", { short: "efgtTABCmM" }),
		fd: without("-x -X --exec --exec-batch", { short: "etEd" }),
		fdfind: without("-x -X --exec --exec-batch", { short: "etEd" }),
		file: without("-C --compile"),
		base64: without("-o --output"),
		uniq: oneOperand({ short: "fsw" }),
		xxd: oneOperand({ short: "cglos" }),
		date: only("-u -R -I -d -r --utc --date --iso-8601", { short: "dr", attached: "I", long: ["--date"] }, /^\+/),
		hostname: only("-f -s -i -I", {}, /^$/),
		set: only("-e -u -x -o", { short: "o" }, /^$/),
		tee: only("-a", {}, /^\/dev\/(null|stderr)$/),
	}),
);

/** Whether a program that runs no other only reads, given these arguments. */
export function programReads(program: string, args: string[]): boolean {
	if (ALWAYS_READ.has(program) || asksVersion(program, args)) return true;
	// With `-v`, these builtins set a variable or evaluate its subscript.
	if (program === "printf") return !args[0]?.startsWith("-v") && !hidesOption(args[0] ?? "");
	if (program === "test" || program === "[") return !args.includes("-v");
	return !args.some(hidesOption) && (RULES.get(program)?.(args) ?? false);
}
