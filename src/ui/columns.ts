// Lays text out in columns, and wraps each line under its own. Widths are terminal cells.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { sliceByColumn, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { printable, say } from "./say.ts";

/** Pi keeps a cell free on each side of a notice. */
const MARGINS = 2;

/** One line a row, with the columns two spaces apart. */
export function columns(rows: string[][]): string {
	const widthOf = (column: number) => Math.max(...rows.map((row) => visibleWidth(row[column] ?? "")));
	const widths = (rows[0] ?? []).map((_cell, column) => widthOf(column));
	const padded = (cell: string, column: number) => cell + " ".repeat((widths[column] ?? 0) - visibleWidth(cell));
	return rows.map((row) => row.map(padded).join("  ").trimEnd()).join("\n");
}

/** A line's own column starts after its last gap of two spaces in the left half of the width. */
export function wrapUnderColumn(line: string, width: number): string[] {
	if (visibleWidth(line) <= width) return [line];
	const label = /^.* {2}(?=\S)/.exec(sliceByColumn(line, 0, Math.ceil(width / 2), true))?.[0] ?? "";
	const indent = " ".repeat(visibleWidth(label) || 2);
	const rows = wrapTextWithAnsi(line.slice(label.length), Math.max(2, width - indent.length));
	return rows.map((row, index) => (index === 0 ? label : indent) + row);
}

/** What a notice has of 80 columns, or of the terminal if that is narrower. */
export function textWidth(): number {
	return Math.min(80, process.stdout.columns || 80) - MARGINS;
}

export function fitted(text: string): string {
	const lines = printable(text).replaceAll("\t", " ").split("\n");
	return lines.flatMap((line) => wrapUnderColumn(line, textWidth())).join("\n");
}

/** Shows a command's output. */
export function show(ctx: ExtensionContext, text: string, level?: "warning"): void {
	say(ctx, fitted(text), level);
}
