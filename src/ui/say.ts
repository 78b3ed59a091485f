import { stripVTControlCharacters } from "node:util";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

/** Text from users, files and models, without the codes that a terminal would act on. */
export function printable(text: string): string {
	return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, "");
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
