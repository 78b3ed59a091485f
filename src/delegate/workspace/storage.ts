// The folder that each child gets under Pi's agent directory.
//
//   owner.json     the process that wrote it last
//   changes.diff   for the viewer
//   live/          a worktree, while its child runs
//   kept/          a bare repository with work that was not merged
import { chmod, mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { lazy } from "../../lazy.ts";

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

export function liveIn(folder: string): string {
	return join(folder, "live");
}

export function keptWorkIn(folder: string): string {
	return join(folder, "kept");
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
	const attempt = () => rm(path, { recursive: true, force: true, maxRetries: 3 });
	return attempt().catch(() => makeWritable(path).then(attempt));
}

/** Some tools, such as Go's, leave folders that even their owner cannot empty. */
async function makeWritable(folder: string): Promise<void> {
	await chmod(folder, 0o700);
	const entries = await readdir(folder, { withFileTypes: true });
	for (const entry of entries) if (entry.isDirectory()) await makeWritable(join(folder, entry.name));
}

/** Runs one task at a time across all Pi processes that share the folder's home. */
export async function inTurn<Result>(folder: string, task: () => Promise<Result>): Promise<Result> {
	const retries = { retries: 3000, factor: 1, minTimeout: 40 };
	const options = { lockfilePath: join(dirname(folder), "lock"), retries, onCompromised() {} };
	// Keyed by the folder, since one process may not ask twice for one key.
	const release = await (await loadLockfile()).lock(folder, options);
	return task().finally(() => release().catch(() => {}));
}

/** Which process wrote the folder last. One on another machine is taken to be running. */
export function processOf({ host, pid, startedAt }: Owner): "this" | "other" | "exited" {
	if (host !== hostname()) return "other";
	if (pid === process.pid) return startedAt === performance.timeOrigin ? "this" : "exited";
	try {
		process.kill(pid, 0);
		return "other";
	} catch (error) {
		return (error as NodeJS.ErrnoException).code === "ESRCH" ? "exited" : "other";
	}
}
