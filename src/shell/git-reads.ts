// Tells git's commands that only read from those that change something.
import { hasOnlyOptions, hasOption, splitOptions, valuesOf, words } from "./options.ts";
import { hidesOption } from "./unknown-text.ts";
import { splitGit } from "./wrappers.ts";

const GLOBAL_OPTIONS = words(`-C -P -c --no-pager --git-dir --work-tree --no-optional-locks --literal-pathspecs
	--no-replace-objects --version`);
/** Other settings can name a program to run. */
const HARMLESS_SETTING = /^(color\.[\w.]+=\w+|core\.quotepath=\w+|core\.pager=cat)$/i;

const ALWAYS_READ = new Set(
	words(`status log diff show blame annotate shortlog describe grep ls-files ls-tree cat-file rev-parse rev-list
		merge-base name-rev show-ref show-branch for-each-ref diff-tree diff-index diff-files count-objects
		check-ignore check-attr cherry range-diff whatchanged version var check-ref-format patch-id verify-commit
		verify-tag`),
);

/** Subcommands that read when their first argument is one of these. "" stands for none. */
const READING_VERBS = new Map([
	["worktree", ["list"]],
	["remote", ["", "get-url", "show"]],
	["submodule", ["", "status", "summary"]],
	["notes", ["", "list", "show"]],
	["sparse-checkout", ["list"]],
	["lfs", ["ls-files", "status", "env", "version"]],
	["bisect", ["log"]],
]);

const REF_FILTERS = words("--contains --no-contains --merged --no-merged --points-at");
const REF_LISTING = [
	...REF_FILTERS,
	...words("-l --list -i --ignore-case --sort --format --color --no-color --column"),
];
const BRANCH_LISTING = [...REF_LISTING, ...words("-a -r -v --all --remotes --verbose --show-current --no-abbrev")];
const DRY_CLEAN = words("-n --dry-run -d -x -X -f");
const CONFIG_QUERIES = words("-l --list --get --get-all --get-regexp --get-urlmatch");
const CONFIG_VIEWS = words(`--global --local --system --worktree -f --file -z --null --show-origin --show-scope
	--name-only --bool --int --path --type --includes --all`);

/** `git branch x` and `git tag x` create a ref, unless an option makes `x` a pattern. */
function listsRefs(args: string[], allowed: string[]): boolean {
	const line = splitOptions(args, { attached: "n", long: ["--sort", "--format"] });
	return hasOnlyOptions(line, allowed) && (!line.operands.length || hasOption(line, "-l", "--list", ...REF_FILTERS));
}

function readsConfig(args: string[]): boolean {
	const line = splitOptions(args, { short: "f", long: ["--file", "--type"], ordered: true });
	const [first = "", ...others] = line.operands;
	const asks = hasOption(line, ...CONFIG_QUERIES) || first === "get" || first === "list";
	return (
		hasOnlyOptions(line, [...CONFIG_QUERIES, ...CONFIG_VIEWS]) &&
		(asks || (/^[\w-]+\.[\w./-]+$/.test(first) && !others.length))
	);
}

export function gitReads(args: string[]): boolean {
	const global = splitGit(args);
	if (args.some(hidesOption) || !hasOnlyOptions(global, GLOBAL_OPTIONS)) return false;
	if (!valuesOf(global, "-c").every((setting) => HARMLESS_SETTING.test(setting))) return false;
	const [subcommand = "version", ...rest] = global.operands;
	// `--` may be another option's value, so it doesn't end the search.
	const line = splitOptions(rest.filter((arg) => arg !== "--"));
	if (hasOption(line, "--output", "--ext-diff", "--open-files-in-pager")) return false;
	const verb = rest.find((arg) => !/^(-v|--verbose|-q|--quiet)$/.test(arg)) ?? "";
	switch (subcommand) {
		case "grep":
			return !hasOption(line, "-O");
		case "branch":
			return listsRefs(rest, BRANCH_LISTING);
		case "tag":
			return listsRefs(rest, [...REF_LISTING, "-n"]);
		case "config":
			return readsConfig(rest);
		case "reflog":
			return line.operands.every((it) => /^[\w./@{}~^-]+$/.test(it) && !/^(expire|delete|drop|write)$/.test(it));
		case "symbolic-ref":
			return hasOnlyOptions(line, words("--short -q --quiet")) && /^[\w./-]+$/.test(line.operands.join());
		case "clean":
			return hasOption(splitOptions(rest), "-n", "--dry-run") && hasOnlyOptions(line, DRY_CLEAN);
		case "stash":
			return rest[0] === "list" || rest[0] === "show";
		default:
			return ALWAYS_READ.has(subcommand) || (READING_VERBS.get(subcommand)?.includes(verb) ?? false);
	}
}
