import { basename } from "node:path";
import { isWithin, realPathOf, resolveToolPath } from "../../host/paths.ts";
import { openTree, stampAll, stampOf, type Tree } from "./snapshot.ts";

/** One call that may change files. */
interface Activity {
	owner: string;
	/** The one file that a write or an edit changes. */
	path?: string;
	/** A shell command, or another tool's arguments. */
	text?: string;
	writable?: string[];
}

export interface Changes {
	changed: string[];
	/** Changed while a sibling's command ran too, with nothing to tell whose doing it was. */
	maybeChanged: string[];
	movedHead?: string;
}

/** Finds what each child's calls change in the one working tree that they share. */
export interface Ledger {
	/** Call before the activity starts, and call the result when it has ended. Either may reject. */
	begin(activity: Activity): Promise<() => Promise<Changes>>;
}

export function createLedger(cwd: string): Ledger {
	/** For each activity in progress, the other children's that have overlapped it. */
	const open = new Map<Activity, Activity[]>();
	let tree: Promise<Tree> | undefined;

	async function watch(activity: Activity, overlapping: Activity[]): Promise<() => Promise<Changes>> {
		if (activity.path) return async () => ({ changed: [], maybeChanged: [] });
		tree ??= openTree(cwd);
		const { snapshot, changedBetween } = await tree;
		const named = stampAll(pathsNamedIn(activity.text ?? "", cwd));
		const before = await snapshot();
		return async () => {
			const after = await snapshot();
			const namedAndChanged = [...named].filter(([path, stamp]) => isFileChange(stamp, stampOf(path)));
			const paths = new Set([...(await changedBetween(before, after)), ...namedAndChanged.map(([path]) => path)]);
			const { mine = [], unsure = [] } = Object.groupBy(paths, (path) => whose(path, activity, overlapping));
			const short = (head = "no commit") => head.slice(0, 12);
			const movedHead = before.head === after.head ? undefined : `${short(before.head)} to ${short(after.head)}`;
			return { changed: mine, maybeChanged: unsure, movedHead };
		};
	}

	return {
		async begin(activity) {
			const overlapping = [...open.keys()].filter(({ owner }) => owner !== activity.owner);
			for (const other of overlapping) open.get(other)?.push(activity);
			open.set(activity, overlapping);
			try {
				const end = await watch(activity, overlapping);
				return () => end().finally(() => open.delete(activity));
			} catch (error) {
				open.delete(activity);
				throw error;
			}
		},
	};
}

function whose(path: string, mine: Activity, others: Activity[]): "mine" | "unsure" | "theirs" {
	const names = ({ text }: Activity) => text?.includes(basename(path));
	const mayWrite = ({ writable }: Activity) => writable?.some((folder) => isWithin(folder, path));
	if (names(mine)) return "mine";
	if (others.some((other) => other.path === path || names(other))) return "theirs";
	const commands = others.filter((other) => !other.path);
	if (commands.length === 0) return "mine";
	if (Boolean(mayWrite(mine)) === commands.some(mayWrite)) return "unsure";
	return mayWrite(mine) ? "mine" : "theirs";
}

/** Words that may be paths. Watching them catches a change outside the project, or inside an ignored folder. */
function pathsNamedIn(command: string, cwd: string): string[] {
	const words = new Set(command.slice(0, 20_000).match(/[^\s"'`<>|;&()=,]+/g));
	return [...words]
		.filter((word) => !word.startsWith("-") && !word.includes("://"))
		.slice(0, 200)
		.map((word) => realPathOf(resolveToolPath(word, cwd)))
		.filter((path) => !/^\/(?:dev|proc|sys)\//.test(path) && !/[/\\]\.git[/\\]/.test(path));
}

function isFileChange(before: string, after: string): boolean {
	return before !== after && /\d/.test(before + after);
}
