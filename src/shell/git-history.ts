import { hasOption, type OptionSyntax, splitOptions, words } from "./options.ts";

interface Writer extends OptionSyntax {
	/** Options with which it makes no commit and pushes nothing. */
	unless?: string[];
	/** The only first operands with which it does. */
	verbs?: string[];
}

const STOPS = words("--abort --quit");
const MERGE_ONLY = words("--ff-only --squash --no-commit");
const PICK: Writer = { short: "mX", unless: [...STOPS, "-n", "--no-commit"] };

const WRITERS = new Map<string, Writer>(
	Object.entries({
		commit: {
			short: "mFCct",
			attached: "uS",
			long: words("--message --file --author --date --trailer"),
			unless: words("--dry-run --short --porcelain"),
		},
		push: { short: "o", long: ["--push-option"], unless: ["-n", "--dry-run"] },
		merge: { short: "mFsX", attached: "S", long: ["--message"], unless: [...STOPS, ...MERGE_ONLY] },
		pull: { short: "sX", unless: [...MERGE_ONLY, "--dry-run"] },
		"cherry-pick": PICK,
		revert: PICK,
		rebase: { short: "xsX", long: ["--exec"], unless: [...STOPS, "--show-current-patch", "--edit-todo"] },
		am: { unless: [...STOPS, "--show-current-patch"] },
		"commit-tree": { short: "mpF" },
		"fast-import": {},
		"filter-branch": {},
		"filter-repo": { unless: ["--analyze", "--dry-run"] },
		quiltimport: { unless: ["-n", "--dry-run"] },
		"send-pack": { unless: ["--dry-run"] },
		"http-push": { unless: ["--dry-run"] },
		notes: { short: "mF", long: ["--ref"], verbs: words("add append copy edit merge remove prune") },
		subtree: { short: "Pm", long: ["--prefix"], verbs: words("add merge pull push split") },
		svn: { verbs: words("dcommit rebase") },
		lfs: { verbs: ["push"], unless: ["--dry-run"] },
	}),
);

/** Later or stronger options that bring the commit back. */
const OVERRIDES = words("--commit --no-dry-run --no-squash --no-ff --ff --rebase");

/** Whether a git subcommand makes a commit or pushes, given these arguments. */
export function commitsOrPushes(subcommand: string, args: string[]): boolean {
	const writer = WRITERS.get(subcommand);
	if (!writer) return false;
	const line = splitOptions(args, writer);
	if (hasOption(line, "-h", "--help")) return false;
	const names = line.options.map(({ name }) => name);
	const excuses = names.filter((name) => writer.unless?.includes(name));
	const overrides = names.filter((name) => OVERRIDES.includes(name));
	// `--no-ff` only undoes `--ff-only`; `merge --no-commit --no-ff` is the usual way to try a merge.
	const stands = (excuse: string) => overrides.every((name) => name.endsWith("-ff") && excuse !== "--ff-only");
	return !excuses.some(stands) && (writer.verbs?.includes(line.operands[0] ?? "") ?? true);
}
