// Reads a path as Pi's file tools do, so that a rule judges the file that a call would touch.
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
