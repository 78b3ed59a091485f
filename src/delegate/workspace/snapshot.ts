import { execFile } from "node:child_process";
import { existsSync, lstatSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { promisify } from "node:util";

const MAX_FILES_WITHOUT_GIT = 100_000;

/** The files that could have changed, each with a stamp that any write alters. In a repository: those git lists. */
interface Snapshot {
	head?: string;
	stamps: Map<string, string>;
}

export interface Tree {
	snapshot(): Promise<Snapshot>;
	changedBetween(before: Snapshot, after: Snapshot): Promise<string[]>;
}

/** The repository that holds `cwd` and does not ignore it, or else the folder itself. Paths are absolute. */
export async function openTree(cwd: string): Promise<Tree> {
	const ask = (...args: string[]) =>
		git(cwd, args).then(
			(output) => output.replace(/\n$/, ""),
			() => undefined,
		);
	const [top, ignored] = await Promise.all([ask("rev-parse", "--show-toplevel"), ask("check-ignore", ".")]);
	const root = ignored && !existsSync(join(cwd, ".git")) ? undefined : top;
	return {
		snapshot: async () => (root ? gitSnapshot(root) : { stamps: stampAll(await filesUnder(cwd)) }),
		async changedBetween(before, after) {
			const moved = root && before.head && after.head && before.head !== after.head;
			const committed = moved
				? await git(root, ["diff", "--name-only", "--no-renames", "-z", `${before.head}..${after.head}`])
				: "";
			const paths = committed.split("\0").flatMap((name) => (root && name ? [join(root, name)] : []));
			return [...new Set([...before.stamps.keys(), ...after.stamps.keys(), ...paths])].filter(
				(path) => before.stamps.get(path) !== (after.stamps.get(path) ?? stampOf(path)),
			);
		},
	};
}

export function stampAll(paths: string[]): Map<string, string> {
	return new Map(paths.map((path) => [path, stampOf(path)]));
}

export function stampOf(path: string): string {
	try {
		const stats = lstatSync(path);
		return stats.isFile() || stats.isSymbolicLink() ? `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : "no file";
	} catch {
		return "absent";
	}
}

/** How many fields precede the path in each kind of `--porcelain=v2` record. */
const FIELDS_BEFORE_PATH: Record<string, number> = { 1: 8, u: 10, "?": 1, "!": 1 };

async function gitSnapshot(root: string): Promise<Snapshot> {
	const listing = ["--untracked-files=all", "--ignored=matching", "--no-renames", "--no-ahead-behind"];
	const records = (await git(root, ["status", "--porcelain=v2", "-z", "--branch", ...listing])).split("\0");
	const stamps = new Map<string, string>();
	for (const record of records) {
		const skip = FIELDS_BEFORE_PATH[record.charAt(0)];
		// An ignored file such as .env counts; an ignored folder is build output or dependencies.
		if (!skip || (record.startsWith("!") && record.endsWith("/"))) continue;
		const path = resolve(root, record.split(" ").slice(skip).join(" "));
		const stamp = stampOf(path);
		// Git lists a submodule or an inner repository as one folder, whatever changes inside it.
		const inner = stamp === "no file" && existsSync(join(path, ".git")) ? await gitSnapshot(path) : undefined;
		for (const [file, stamp] of inner?.stamps ?? []) stamps.set(file, stamp);
		const keptItsCommit = /^1 .. S\./.test(record);
		if (!inner || !keptItsCommit) stamps.set(path, inner?.head ?? stamp);
	}
	return { head: /^# branch\.oid (\w+)$/.exec(records[0] ?? "")?.[1], stamps };
}

async function git(cwd: string, args: string[]): Promise<string> {
	const options = { cwd, maxBuffer: 256 * 1024 * 1024 };
	// Without the flag, `status` takes the index lock and can fail a git command of the child's.
	return (await promisify(execFile)("git", ["--no-optional-locks", ...args], options)).stdout;
}

async function filesUnder(root: string): Promise<string[]> {
	const files: string[] = [];
	const folders = [root];
	for (const folder of folders) {
		for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
			if (!entry.isDirectory()) files.push(join(folder, entry.name));
			else if (entry.name !== "node_modules" && entry.name !== ".git") folders.push(join(folder, entry.name));
		}
		if (files.length + folders.length > MAX_FILES_WITHOUT_GIT) {
			throw new Error(`${root} is not a git repository and holds more than ${MAX_FILES_WITHOUT_GIT} files`);
		}
	}
	return files;
}
