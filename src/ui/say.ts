// Shows notices in every mode, and makes other people's text safe for a terminal.
import { stripVTControlCharacters } from "node:util";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { ConfigFile } from "../config/config-file.ts";

/** Text from users, files and models, without the codes that move a cursor or reorder a line. */
export function printable(text: string): string {
	return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "");
}

/** One short line, with no control or invisible characters. */
export function oneLine(text: string, limit = 200): string {
	const line = printable(text.slice(0, limit * 4))
		.replace(/[\p{C}\s]+/gu, " ")
		.trim();
	return line.length > limit ? `${line.slice(0, limit - 1).toWellFormed()}…` : line;
}

/** Shows a notice that is not stored. Print and JSON modes have no UI, so it goes to stderr there. */
export function say(ctx: ExtensionContext, text: string, level: "info" | "warning" | "error" = "info"): void {
	if (ctx.hasUI) ctx.ui.notify(printable(text), level);
	else if (ctx.mode === "print" || ctx.mode === "json") process.stderr.write(`${printable(text)}\n`);
}

/** Reports a command's failure. A thrown error would still let `pi -p` exit with 0. */
export function fail(ctx: ExtensionContext, text: string): void {
	say(ctx, text, "error");
	if (!ctx.hasUI) process.exitCode = 1;
}

/** Warns of what is wrong in a config file, if anything is. */
export function sayProblems(ctx: ExtensionContext, { path, problems }: { path: string; problems: string[] }): void {
	if (problems.length > 0) say(ctx, `pi-tiller: ${path}: ${problems.join("; ")}.`, "warning");
}

/** Reads again the config files that have changed, and warns of their problems. */
export async function applyEdits(ctx: ExtensionContext, files: ConfigFile<unknown>[]): Promise<void> {
	for (const file of files) if (await file.refresh()) sayProblems(ctx, file);
}
