// A window onto a long text. Only the lines in view are cleaned, wrapped and coloured, so a frame
// costs the same however long the text is.
import type { Theme, ThemeColor } from "@earendil-works/pi-coding-agent";
import { wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { printable } from "../../ui/say.ts";

export interface Line {
	text: string;
	color: ThemeColor;
}

/** An array of lines, or anything that can be read like one. */
export type Lines = Pick<Line[], "length" | "at">;

interface Place {
	line: number;
	row: number;
}

const START: Place = { line: 0, row: 0 };

/** Longer lines are split, since a line is wrapped whole. */
const PIECE = /.{1,2000}/gsu;

export function linesOf(text: string, color: ThemeColor): Line[] {
	const pieces = text.split("\n").flatMap((line) => (line.length > 2000 ? (line.match(PIECE) ?? []) : line));
	return pieces.map((piece) => ({ text: piece, color }));
}

/** Rows after the first keep the line's indent. */
export function wrapLine(text: string, width: number): string[] {
	const plain = printable(text).replaceAll("\t", "   ");
	const indent = " ".repeat(Math.max(0, Math.min(plain.search(/\S/), Math.floor(width / 2) - 1)));
	return wrapTextWithAnsi(plain.slice(indent.length), width - indent.length).map((row) => indent + row);
}

export function createPager(theme: Theme, start: "top" | "end") {
	/** The first row in view. While it is absent, the view stays at the end as the text grows. */
	let top = start === "top" ? START : undefined;
	let rowsToMove = 0;

	return {
		isAtEnd: () => top === undefined,
		scroll(rows: number): void {
			rowsToMove = Number.isFinite(rows) ? rowsToMove + rows : 0;
			if (!Number.isFinite(rows)) top = rows < 0 ? START : undefined;
		},
		render(lines: Lines, width: number, height: number): string[] {
			const wrapped = new Map<number, string[]>();
			function rowsOf(index: number): string[] {
				const line = wrapped.has(index) ? undefined : lines.at(index);
				if (line)
					wrapped.set(
						index,
						wrapLine(line.text, width).map((row) => theme.fg(line.color, row)),
					);
				return wrapped.get(index) ?? [""];
			}
			function moved(from: Place, by: number): Place {
				let [line, row] = [from.line, from.row + by];
				while (row < 0 && line > 0) row += rowsOf(--line).length;
				while (line < lines.length && row >= rowsOf(line).length) row -= rowsOf(line++).length;
				return { line, row: Math.max(0, row) };
			}

			const lastPage = moved({ line: lines.length, row: 0 }, -height);
			const wanted = moved(top ?? lastPage, rowsToMove);
			const reachesEnd = (wanted.line - lastPage.line || wanted.row - lastPage.row) >= 0;
			top = reachesEnd ? undefined : wanted;
			rowsToMove = 0;

			const first = top ?? lastPage;
			const rows: string[] = [];
			for (let line = first.line; line < lines.length && rows.length < first.row + height; line++) {
				rows.push(...rowsOf(line));
			}
			return rows.slice(first.row, first.row + height);
		},
	};
}
