// The folder that each child gets under Pi's agent directory, and its removal.
//
//   owner.json     the process that wrote it last
//   changes.diff   for the viewer
//   live/          a worktree, while its child runs
//   kept/          a bare repository with work that was not merged
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rm, rmdir, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { lazy } from "../../lazy.ts";

const loadCopy = lazy(() => import("./worktree/copy.ts"));
const loadLockfile = lazy(() => import("proper-lockfile"));

const KEPT_FOR_MS = 14 * 24 * 60 * 60 * 1000;

export interface Owner {
	host: string;
	pid: number;
	/** Tells this process from an earlier one with the same pid. */
	startedAt: number;
	/** The root of the user's project. */
	root: string;
	expires: string;
	/** Under `--no-session`, the folder goes when its process does. */
	isTemporary: boolean;
}

export function diffFile(folder: string): string {
	return join(folder, "changes.diff");
}

/** Creates the folder, or takes it over and starts its time afresh. */
export async function claimFolder(folder: string, root: string, isTemporary: boolean): Promise<Owner> {
	const expires = new Date(Date.now() + KEPT_FOR_MS).toISOString();
	const owner = { host: hostname(), pid: process.pid, startedAt: performance.timeOrigin, root, expires, isTemporary };
	await mkdir(folder, { recursive: true, mode: 0o700 });
	await writeFile(join(folder, "owner.json"), JSON.stringify(owner));
	return owner;
}

export async function ownerOf(folder: string): Promise<Owner | undefined> {
	return readFile(join(folder, "owner.json"), "utf8")
		.then(JSON.parse)
		.catch(() => undefined);
}

/** Node's `rm` removes a link and never what it leads to. */
export function remove(path: string): Promise<void> {
	return rm(path, { recursive: true, force: true, maxRetries: 3 });
}

/** Runs one task at a time across all Pi processes that share the folder's home. */
export async function inTurn<Result>(folder: string, task: () => Promise<Result>): Promise<Result> {
	const retries = { retries: 3000, factor: 1, minTimeout: 40 };
	const options = { lockfilePath: join(dirname(folder), "lock"), retries, onCompromised() {} };
	// Keyed by the folder, since one process may not ask twice for one key.
	const release = await (await loadLockfile()).lock(folder, options);
	return task().finally(() => release().catch(() => {}));
}

function isThisProcess({ host, pid, startedAt }: Owner): boolean {
	return host === hostname() && pid === process.pid && startedAt === performance.timeOrigin;
}

export function isInUseElsewhere(owner: Owner): boolean {
	return !isThisProcess(owner) && !hasExited(owner);
}

function hasExited(owner: Owner): boolean {
	if (owner.host !== hostname()) return false;
	if (owner.pid === process.pid) return !isThisProcess(owner);
	try {
		return !process.kill(owner.pid, 0);
	} catch (error) {
		return (error as NodeJS.ErrnoException).code === "ESRCH";
	}
}

/** Removes what has expired, and turns each worktree that a crash left behind into kept work. */
export async function sweep(home: string, when: "start" | "exit"): Promise<void> {
	for (const name of await readdir(home)) {
		const folder = join(home, name);
		const owner = await ownerOf(folder);
		if (!owner) continue;
		const hasCopy = existsSync(join(folder, "live"));
		// A program that embeds Pi may have another session at work in this process.
		const isOver = hasExited(owner) || (when === "exit" && isThisProcess(owner) && !hasCopy);
		if ((isOver && owner.isTemporary) || Date.parse(owner.expires) < Date.now()) await remove(folder);
		else if (isOver && hasCopy) {
			await (await loadCopy()).reclaimCopy(folder).catch(() => {});
		}
	}
	await rmdir(home).catch(() => {});
}
