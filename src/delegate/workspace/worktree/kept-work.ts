// A child's changes as a small repository that depends on no other: the changed files alone, before
// (`base`) and after (`work`). It is merged into the user's tree, or into a resumed child's copy.
import { lstatSync, readdirSync } from "node:fs";
import { chmod, lstat, rename, writeFile } from "node:fs/promises";
import { dirname, join, relative, sep } from "node:path";
import { bytesOf, type GitPlace, git, gitRecords } from "../git.ts";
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
	return differences(storeAt(keptWorkIn(folder)), BASE, WORK);
}

function differences(store: GitPlace, ...trees: string[]): Promise<string[]> {
	return gitRecords(store, ["diff-tree", "-r", "-z", "--name-only", ...trees]);
}

/**
 * The files that a change to `path` could collide with: itself, those in it, and those on the way.
 */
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
	const merge = "-c merge.directoryRenames=false merge-tree --write-tree -z --name-only --no-messages".split(" ");
	const [merged = "", ...conflicts] = await gitRecords(store, [...merge, "work", "project"]);
	if (conflicts.length > 0 && !markConflicts) return conflicts.map(withoutSideName);

	const files = present.filter((path) => kindAt(root, path)).map((path) => bytesOf(join(root, path)));
	const modes = files.map((file) => [file, lstatSync(file)] as const).filter(([, stats]) => stats.isFile());
	try {
		// Git checks that no file has changed since it was recorded, before it writes the first.
		await git(store, ["read-tree", "-m", "-u", "project", merged]);
		// When it cannot delete a file, git only warns.
		const stuck = (await differences(store, "--diff-filter=D", "project", merged)).find(
			(path) => kindAt(root, path) === "file",
		);
		if (stuck) throw new Error(`${stuck} could not be deleted`);
	} catch (error) {
		await undoPartialMerge(store, merged);
		throw error;
	} finally {
		await Promise.all(modes.map(([file, { mode }]) => restorePermissions(file, mode)));
	}
	return conflicts;
}

/** Git moves a file that is in a folder's way to `<path>~<branch>`. */
function withoutSideName(path: string): string {
	return path.replace(/~(work|project)$/, "");
}

/**
 * Puts back each file that holds the merge's result, and none that someone else has just changed.
 */
async function undoPartialMerge(store: GitPlace, merged: string): Promise<void> {
	const paths = await differences(store, "project", merged);
	await recordFiles(store, paths);
	const notMerged = new Set(await differences(store, await git(store, ["write-tree"]), merged));
	await git(store, ["read-tree", "--reset", "project"]);
	await recordFiles(
		store,
		paths.filter((path) => !notMerged.has(path) || !kindAt(store.cwd, path)),
	);
	await git(store, ["read-tree", "-m", "-u", await git(store, ["write-tree"]), "project"]);
}

/**
 * Git writes a file anew, with default permissions. Only its executable bit is the merge's to
 * decide.
 */
async function restorePermissions(path: Buffer, oldMode: number): Promise<void> {
	const stats = await lstat(path).catch(() => undefined);
	if (!stats?.isFile() || stats.mode === oldMode) return;
	const executable = stats.mode & 0o100 ? oldMode & 0o111 || (oldMode & 0o444) >> 2 : 0;
	await chmod(path, (oldMode & 0o666) | executable);
}
