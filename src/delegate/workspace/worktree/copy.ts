// Makes the copy that a worktree child works in, and reads back what the child changed there.
// The store's index holds the base: the user's files as they were when the child started.
import { existsSync } from "node:fs";
import { appendFile, copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { git, gitRecords, nulSeparated } from "../git.ts";
import { inTurn, isInUseElsewhere, ownerOf, remove } from "../storage.ts";
import { isUnder, neededIgnoredPaths } from "./ignored-files.ts";
import { diffBetween, keepWork } from "./kept-work.ts";
import { type Listing, listTree } from "./listing.ts";
import { mirrorRepository } from "./mirror.ts";
import { movedLink, replacer, rewrite } from "./relocate.ts";
import { addEntries, createStore, recordFiles, storeAt } from "./store.ts";

export interface Copy {
	folder: string;
	/** The user's project, and the top of its copy. */
	root: string;
	path: string;
	gitDir: string;
}

export function copyIn(folder: string, root: string): Copy {
	// Some tools name things after the project's folder. The name must need no quoting in a shell.
	const name = basename(root).replace(/[^\p{L}\p{N}_.-]/gu, "_") || "project";
	return { folder, root, path: join(folder, "live", "copy", name), gitDir: join(folder, "live", "git") };
}

/**
 * Lists that outlast a crash. `provided` is written last, so it also marks a whole, unsaved copy.
 */
function listFile({ gitDir }: Copy, name: "provided" | "followed"): string {
	return join(gitDir, `tiller-${name}`);
}

async function readList(copy: Copy, name: "provided" | "followed"): Promise<string[]> {
	return (await readFile(listFile(copy, name), "utf8").catch(() => "")).split("\0").filter(Boolean);
}

/** Fixes what the copy will hold. It reads only the files whose bytes git does not have. */
export async function takeSnapshot(copy: Copy, isHostFile: (path: string) => boolean): Promise<Listing> {
	const [listing] = await Promise.all([listTree(copy.root), mkdir(copy.path, { recursive: true })]);
	const lenders = listing.repositories.map(({ commonDir }) => commonDir);
	await createStore(copy.gitDir, listing.repositories[0]?.objectFormat ?? "", lenders);
	const unread = [...listing.files].flatMap(([path, entry]) =>
		entry || isHostFile(join(copy.root, path)) ? [] : path,
	);
	await recordFiles(storeAt(copy.gitDir, copy.root), unread);
	return listing;
}

/** Writes the snapshot's files, and returns the ignored paths that the copy needs as well. */
export async function fillCopy(copy: Copy, { files, repositories }: Listing): Promise<Set<string>> {
	const { root, path: top, gitDir } = copy;
	const store = storeAt(gitDir, top);
	await addEntries(
		store,
		[...files].flatMap(([path, entry]) => (entry ? `${entry}\t${path}` : [])),
	);
	await git(store, ["-c", "checkout.workers=0", "checkout-index", "--all", "--index"]);
	const movedLinks: string[] = [];
	for (const entry of await gitRecords(store, ["ls-files", "-zs"])) {
		const path = entry.slice(entry.indexOf("\t") + 1);
		const link = (target: string) => movedLink(target, path, root, top);
		if (entry.startsWith("120000") && (await rewrite(join(top, path), { link }))) movedLinks.push(path);
	}
	await recordFiles(store, movedLinks);
	for (const repository of repositories) await mirrorRepository(repository, root, top);
	const provided = (await Promise.all(repositories.map(({ prefix }) => neededIgnoredPaths(root, prefix)))).flat();
	await writeFile(listFile(copy, "provided"), nulSeparated(provided));
	return new Set(provided);
}

/**
 * Makes files count as the child's work. Those that were provided join the base as they are now.
 */
export async function followFiles(copy: Copy, paths: string[], provided: Set<string>): Promise<void> {
	const ignored = paths.filter((path) => isUnder(provided, path));
	await recordFiles(storeAt(copy.gitDir, copy.path), ignored);
	await appendFile(listFile(copy, "followed"), nulSeparated(paths));
}

/** The paths that may differ from the base. Changes nothing, so it can run beside the child. */
async function changedPaths(copy: Copy): Promise<string[]> {
	const store = storeAt(copy.gitDir, copy.path);
	if (!existsSync(join(copy.path, ".git"))) await git({ cwd: copy.path }, ["init", "-q"]);
	const [base, changed, listed, provided, followed] = await Promise.all([
		gitRecords(store, ["ls-files", "-z"]).then((paths) => new Set(paths)),
		gitRecords(store, ["diff-files", "-z", "--name-only"]),
		listTree(copy.path, { namesOnly: true }),
		readList(copy, "provided").then((paths) => new Set(paths)),
		readList(copy, "followed"),
	]);
	// An ignored file of the user's is not the child's, even when the child stops ignoring it.
	const isUsers = (path: string) => isUnder(provided, path) && existsSync(join(copy.root, path));
	const added = [...[...listed.files.keys()].filter((path) => !isUsers(path)), ...followed].filter(
		(path) => !base.has(path),
	);
	return [...new Set([...changed, ...added])];
}

/** The base and the copy as it is now, as two trees in the store. */
async function treesOf(copy: Copy, paths: string[]): Promise<[base: string, work: string]> {
	const index = "index-work";
	const store = storeAt(copy.gitDir, copy.path, index);
	// A killed git leaves its lock, and an empty project has no index.
	await Promise.all([index, `${index}.lock`].map((name) => remove(join(copy.gitDir, name))));
	if (existsSync(join(copy.gitDir, "index"))) await copyFile(join(copy.gitDir, "index"), join(copy.gitDir, index));
	const base = await git(store, ["write-tree"]);
	await recordFiles(store, paths);
	return [base, await git(store, ["write-tree"])];
}

export async function diffOf(copy: Copy): Promise<string> {
	return diffBetween(storeAt(copy.gitDir), await treesOf(copy, await changedPaths(copy)));
}

/** Saves the child's changes as kept work, and returns their paths. */
export async function saveChanges(copy: Copy): Promise<string[]> {
	const paths = await changedPaths(copy);
	// The copy is about to vanish, so a file that names it must name the project.
	const toProject = replacer([copy.path], copy.root);
	for (const path of paths) await rewrite(join(copy.path, path), { link: toProject, text: toProject });
	const saved = await keepWork(copy.folder, copy.gitDir, await treesOf(copy, paths));
	// What a check writes from here on is not the child's, and a crash must not save it.
	await remove(listFile(copy, "provided"));
	return saved;
}

export async function removeCopy(copy: Copy): Promise<void> {
	// First, so that a half-removed copy is never taken for a child that deleted its files.
	await remove(listFile(copy, "provided"));
	await remove(join(copy.folder, "live"));
}

/** Keeps the work in a copy that was left behind, and removes the copy. */
export async function reclaimCopy(folder: string): Promise<void> {
	const owner = await ownerOf(folder);
	if (!owner || !existsSync(join(folder, "live"))) return;
	if (isInUseElsewhere(owner)) throw new Error(`Its worktree is in use by another Pi process (${owner.pid}).`);
	const copy = copyIn(folder, owner.root);
	await inTurn(folder, async () => {
		if (existsSync(listFile(copy, "provided"))) await saveChanges(copy);
		await removeCopy(copy);
	});
}
