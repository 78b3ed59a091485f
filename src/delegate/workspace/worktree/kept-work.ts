// A child's changes as a small repository that depends on no other: the changed files alone, before
// (`base`) and after (`work`). It is merged into the user's tree, or into a resumed child's copy.
import { existsSync, lstatSync, readdirSync } from "node:fs";
import { chmod, rename, writeFile } from "node:fs/promises";
import { dirname, join, relative, sep } from "node:path";
import { type GitPlace, git, gitBytes, gitRecords } from "../git.ts";
import { diffFile, remove } from "../storage.ts";
import { addEntries, borrowObjects, commitIndex, createStore, kindAt, recordFiles, storeAt } from "./store.ts";

const [BASE, WORK] = ["refs/heads/base", "refs/heads/work"];

export function keptWorkIn(folder: string): string {
	return join(folder, "kept");
}

export function diffBetween(store: GitPlace, trees: string[]): Promise<string> {
	return git(store, ["-c", "core.quotePath=false", "diff-tree", "-r", "-p", "-M", ...trees]);
}

/** Replaces the folder's kept work with the difference of two trees, and returns its paths. */
export async function keepWork(folder: string, source: string, trees: string[]): Promise<string[]> {
	const fields = await gitRecords(storeAt(source), ["diff-tree", "-r", "-z", "--no-renames", ...trees]);
	const paths = fields.filter((_, at) => at % 2 === 1);
	const draft = join(source, "kept");
	await remove(draft);
	if (paths.length === 0) return remove(keptWorkIn(folder)).then(() => []);

	await createStore(draft, await git(storeAt(source), ["rev-parse", "--show-object-format"]), [source]);
	for (const [side, ref] of [BASE, WORK].entries()) {
		const store = storeAt(draft, draft, `index-${side}`);
		// Each change reads `:<old mode> <new mode> <old object> <new object> <status>`.
		const entries = paths.map((path, at) => {
			const words = (fields[at * 2] ?? "").slice(1).split(" ");
			return `${words[side]} ${words[side + 2]}\t${path}`;
		});
		await addEntries(
			store,
			entries.filter((entry) => !entry.startsWith("000000")),
		);
		await git(store, ["update-ref", ref, await commitIndex(store, ref === WORK ? BASE : undefined)]);
	}
	await git(storeAt(draft), ["repack", "-a", "-d", "-q", "--window=0", "--no-write-bitmap-index"]);
	await borrowObjects(draft, []);
	await writeFile(diffFile(folder), await diffBetween(storeAt(draft), [BASE, WORK]));
	await remove(keptWorkIn(folder));
	await rename(draft, keptWorkIn(folder));
	return paths;
}

export function keptPaths(folder: string): Promise<string[]> {
	return gitRecords(storeAt(keptWorkIn(folder)), ["diff-tree", "-r", "-z", "--name-only", "--no-renames", BASE, WORK]);
}

/** The files that a change to `path` could collide with: itself, those in it, and those on the way. */
function filesAround(root: string, path: string): string[] {
	const kind = kindAt(root, path);
	if (kind === "file") return [path];
	if (!kind)
		return dirname(path) === "." || kindAt(root, dirname(path)) === "folder" ? [] : filesAround(root, dirname(path));
	const entries = readdirSync(join(root, path), { recursive: true, withFileTypes: true });
	return entries.map(({ parentPath, name }) => relative(root, join(parentPath, name)).replaceAll(sep, "/"));
}

/**
 * Merges the kept work into the files under `root`, all of it or none, and returns the paths that
 * conflict. With `markConflicts`, those are written too, with markers where they are text.
 */
export async function mergeKeptWork(folder: string, root: string, { markConflicts = false } = {}): Promise<string[]> {
	const gitDir = keptWorkIn(folder);
	const store = storeAt(gitDir, root, "index-merge");
	await Promise.all(["index-merge", "index-merge.lock"].map((name) => remove(join(gitDir, name))));
	const present = [...new Set((await keptPaths(folder)).flatMap((path) => filesAround(root, path)))];
	await recordFiles(store, present);
	await git(store, ["update-ref", "refs/heads/project", await commitIndex(store, BASE)]);
	// These trees hold only some files, so a folder would look renamed when it is not.
	const merge = [
		"-c",
		"merge.directoryRenames=false",
		"merge-tree",
		"--write-tree",
		"-z",
		"--name-only",
		"--no-messages",
	];
	const [merged = "", ...conflicts] = await gitRecords(store, [...merge, "work", "project"]);
	if (conflicts.length > 0 && !markConflicts) return conflicts.map(withoutSideName);

	const modes = present.map((path) => [path, lstatSync(join(root, path))] as const);
	try {
		// Git checks that no file has changed since it was recorded, before it writes the first.
		await gitBytes(store, ["read-tree", "-m", "-u", "project", merged]);
	} catch (error) {
		await undoPartialMerge(store, merged);
		throw error;
	} finally {
		await Promise.all(modes.map(([path, { mode }]) => restorePermissions(join(root, path), mode)));
	}
	return conflicts;
}

/** Git moves a file that is in a folder's way to `<path>~<branch>`. */
function withoutSideName(path: string): string {
	return path.replace(/~(work|project)$/, "");
}

/** Puts back each file that holds the merge's result, and none that someone else has just changed. */
async function undoPartialMerge(store: GitPlace, merged: string): Promise<void> {
	const differing = (...trees: string[]) => gitRecords(store, ["diff-tree", "-r", "-z", "--name-only", ...trees]);
	const paths = await differing("project", merged);
	await recordFiles(store, paths);
	const notMerged = new Set(await differing(await git(store, ["write-tree"]), merged));
	await git(store, ["read-tree", "--reset", "project"]);
	await recordFiles(
		store,
		paths.filter((path) => !notMerged.has(path) || !kindAt(store.cwd, path)),
	);
	await git(store, ["read-tree", "-m", "-u", await git(store, ["write-tree"]), "project"]);
}

/** Git writes a file anew, with default permissions. Only its executable bit is the merge's to decide. */
async function restorePermissions(path: string, oldMode: number): Promise<void> {
	const stats = existsSync(path) ? lstatSync(path) : undefined;
	if (!stats?.isFile() || (oldMode & 0o170000) !== 0o100000 || stats.mode === oldMode) return;
	const executable = stats.mode & 0o100 ? oldMode & 0o111 || (oldMode & 0o444) >> 2 : 0;
	await chmod(path, (oldMode & 0o666) | executable);
}
