// Reads a path as Pi's file tools do, so that a rule judges the file that a call would touch.
import { readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

/** Resolves a path as Pi's file tools do: `~`, `file://`, relative to `cwd`, and on Windows `/c/…` and `/mnt/c/…`. */
export function resolveToolPath(input: string, cwd: string, platform = process.platform): string {
	const windows = platform === "win32";
	const { join, resolve } = windows ? path.win32 : path.posix;
	if (input.startsWith("file://")) return resolve(fileURLToPath(input, { windows }));
	if ((windows ? /^~(?:[/\\]|$)/ : /^~(?:\/|$)/).test(input)) return join(homedir(), input.slice(1));
	return resolve(cwd, windows ? input.replace(/^\/(?:mnt\/|cygdrive\/)?([a-z])(?:\/|$)/i, "$1:/") : input);
}

const MAX_LINKS = 40;

/** Where a write to this absolute path would land. The file and its folders need not exist, and a link may dangle. */
export function realPathOf(absolute: string, links = 0): string {
	try {
		return realpathSync.native(absolute);
	} catch {
		const parent = path.dirname(absolute);
		if (parent === absolute || links > MAX_LINKS) return absolute;
		const folder = realPathOf(parent, links);
		const entry = path.join(folder, path.basename(absolute));
		const target = linkTarget(entry);
		return target === undefined ? entry : realPathOf(path.resolve(folder, target), links + 1);
	}
}

function linkTarget(entry: string): string | undefined {
	try {
		return readlinkSync(entry);
	} catch {
		return undefined;
	}
}

/** Compares whole segments, so `src-old` is not within `src`. A path is within itself. */
export function isWithin(folder: string, file: string): boolean {
	const relative = path.relative(folder, file);
	return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}
