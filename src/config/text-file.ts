// Reading the files that users write by hand, and telling when one has changed.
import { readFileSync, statSync } from "node:fs";
import { messageOf } from "../errors.ts";

const MAX_BYTES = 1024 * 1024;
const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** The text without its BOM. Throws the cause if the file is not small UTF-8 text. */
export function readTextFile(path: string): string {
	const stats = statSync(path);
	if (!stats.isFile()) throw new Error("it is not a regular file");
	if (stats.size > MAX_BYTES) throw new Error("it is larger than the limit of 1 MB");
	const bytes = readFileSync(path);
	try {
		return UTF8.decode(bytes);
	} catch {
		throw new Error("it is not UTF-8 text; save it as UTF-8");
	}
}

/** Text that differs whenever the file does. Undefined when there is no file. */
export function revisionOf(path: string): string | undefined {
	try {
		const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
		return stats && [stats.ino, stats.size, stats.ctimeNs].join();
	} catch (error) {
		// Reading the file fails in the same way, and reports it.
		return messageOf(error);
	}
}
