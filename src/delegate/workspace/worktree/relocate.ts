// Moves paths between the user's project and a copy of it: in texts, in links and in files.
import { isUtf8 } from "node:buffer";
import { lstat, readFile, readlink, rm, symlink, writeFile } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { isWithin } from "../../../host/paths.ts";

const MAX_REWRITTEN_BYTES = 1024 * 1024;
const IN_A_NAME = String.raw`[\p{L}\p{N}_.@+~-]`;

/** Replaces each mention of a folder, but not of `folder-old` or `/backup/folder`. */
export function replacer(spellings: string[], to: string): (text: string) => string {
	const escaped = [...new Set(spellings)].map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
	const start = String.raw`(?:(?<!${IN_A_NAME})|(?<=\s-[A-Za-z]))`;
	const pattern = new RegExp(`${start}(?:${escaped.join("|")})(?!\\.*(?!\\.)${IN_A_NAME})`, "gu");
	return (text) => text.replace(pattern, () => to);
}

export function movePath(path: string, from: string, to: string): string {
	return isWithin(from, path) ? join(to, relative(from, path)) : path;
}

/**
 * What a link at `path` in `from` must say in `to`: the same file within it, and the very same
 * outside.
 */
export function movedLink(target: string, path: string, from: string, to: string): string {
	const absolute = resolve(dirname(join(from, path)), target);
	const staysInside =
		!isAbsolute(target) && isWithin(to, resolve(dirname(join(to, path)), target)) && isWithin(from, absolute);
	return staysInside ? target : movePath(absolute, from, to);
}

/** Rewrites one link or small text file in place. Returns whether that changed it. */
export async function rewrite(
	file: string,
	change: { link(target: string): string; text?(text: string): string },
): Promise<boolean> {
	const stats = await lstat(file).catch(() => undefined);
	if (stats?.isSymbolicLink()) {
		const target = await readlink(file);
		if (change.link(target) === target) return false;
		await rm(file);
		await symlink(change.link(target), file);
		return true;
	}
	if (!change.text || !stats?.isFile() || stats.size > MAX_REWRITTEN_BYTES) return false;
	const bytes = await readFile(file);
	const text = isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : "";
	const changed = change.text(text);
	if (changed !== text) await writeFile(file, changed);
	return changed !== text;
}
