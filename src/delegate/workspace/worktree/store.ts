// A git repository of our own, which stores files byte for byte. The user's filters and line-ending
// rules don't apply in it, because a filter that drops something would drop it from their files.
import { lstatSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { bytesOf, type GitPlace, git, nulSeparated } from "../git.ts";

const SETTINGS = {
	GIT_CONFIG_GLOBAL: "/dev/null",
	GIT_CONFIG_NOSYSTEM: "1",
	GIT_AUTHOR_NAME: "pi-tiller",
	GIT_AUTHOR_EMAIL: "pi-tiller@localhost",
	GIT_COMMITTER_NAME: "pi-tiller",
	GIT_COMMITTER_EMAIL: "pi-tiller@localhost",
};

/** The store at `gitDir`, looking at the files in `workTree` through the named index. */
export function storeAt(gitDir: string, workTree = gitDir, index = "index"): GitPlace {
	return {
		cwd: workTree,
		env: { ...SETTINGS, GIT_DIR: gitDir, GIT_WORK_TREE: workTree, GIT_INDEX_FILE: join(gitDir, index) },
	};
}

export async function createStore(gitDir: string, objectFormat: string, lenders: string[]): Promise<void> {
	const init = ["init", "-q", "--bare", "--template=", `--object-format=${objectFormat}`, gitDir];
	await git({ cwd: dirname(gitDir), env: SETTINGS }, init);
	await borrowObjects(gitDir, lenders);
	await mkdir(join(gitDir, "info"));
	await writeFile(join(gitDir, "info", "attributes"), "* -text -eol -crlf -filter -ident -working-tree-encoding\n");
}

/** Lets a repository read other repositories' objects in place. */
export function borrowObjects(gitDir: string, lenders: string[]): Promise<void> {
	return writeFile(
		join(gitDir, "objects", "info", "alternates"),
		lenders.map((lender) => `${join(lender, "objects")}\n`).join(""),
	);
}

/** What git would see at a path: nothing, if a link or a file lies on the way to it. */
export function kindAt(root: string, path: string): "file" | "folder" | undefined {
	const parent = dirname(path);
	if (parent !== "." && kindAt(root, parent) !== "folder") return undefined;
	const stats = lstatSync(bytesOf(join(root, path)), { throwIfNoEntry: false });
	if (stats?.isDirectory()) return "folder";
	return stats?.isFile() || stats?.isSymbolicLink() ? "file" : undefined;
}

/**
 * Makes the index say what these paths hold now. Each is read afresh, whatever its timestamps say.
 */
export async function recordFiles(store: GitPlace, paths: string[]): Promise<void> {
	if (paths.length === 0) return;
	const present = paths.filter((path) => kindAt(store.cwd, path) === "file");
	await git(store, ["update-index", "--force-remove", "-z", "--stdin"], nulSeparated(paths));
	await git(
		store,
		["-c", "core.compression=1", "update-index", "--add", "--remove", "--replace", "-z", "--stdin"],
		nulSeparated(present),
	);
}

/** Adds entries of the form `<mode> <object>\t<path>` to the index. */
export async function addEntries(store: GitPlace, entries: string[]): Promise<void> {
	await git(store, ["update-index", "-z", "--index-info"], nulSeparated(entries));
}

export async function commitIndex(store: GitPlace, parent?: string): Promise<string> {
	return git(store, [
		"commit-tree",
		"-m",
		"snapshot",
		...(parent ? ["-p", parent] : []),
		await git(store, ["write-tree"]),
	]);
}
