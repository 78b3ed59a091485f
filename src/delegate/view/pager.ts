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

/** Longer lines are split, since a line is wrapped whole. */
const PIECE = /.{1,2000}/gsu;

export function linesOf(text: string, color: ThemeColor): Line[] {
	const pieces = text.split("\n").flatMap((line) => (line.length > 2000 ? (line.match(PIECE) ?? []) : line));
	return pieces.map((piece) => ({ text: piece, color }));
}

export class Pager {
	/** The first row in view. While it is absent, the view stays at the end as the text grows. */
	private top: Place | undefined;
	private rowsToMove = 0;
	private readonly theme: Theme;

	constructor(theme: Theme, start: "top" | "end") {
		this.theme = theme;
		this.top = start === "top" ? { line: 0, row: 0 } : undefined;
	}

	get isAtEnd(): boolean {
		return this.top === undefined;
	}

	scroll(rows: number): void {
		this.rowsToMove = Number.isFinite(rows) ? this.rowsToMove + rows : 0;
		if (!Number.isFinite(rows)) this.top = rows < 0 ? { line: 0, row: 0 } : undefined;
	}

	render(lines: Lines, width: number, height: number): string[] {
		const wrapped = new Map<number, string[]>();
		const rowsOf = (index: number): string[] => {
			const known = wrapped.get(index);
			if (known) return known;
			const { text, color } = lines.at(index) ?? { text: "", color: "text" };
			const plain = wrapTextWithAnsi(printable(text).replaceAll("\t", "   "), Math.max(2, width));
			const rows = plain.map((row) => this.theme.fg(color, row));
			wrapped.set(index, rows);
			return rows;
		};
		const moved = (from: Place, by: number): Place => {
			let [line, row] = [from.line, from.row + by];
			while (row < 0 && line > 0) row += rowsOf(--line).length;
			while (line < lines.length && row >= rowsOf(line).length) row -= rowsOf(line++).length;
			return { line, row: Math.max(0, row) };
		};

		const lastPage = moved({ line: lines.length, row: 0 }, -height);
		const wanted = moved(this.top ?? lastPage, this.rowsToMove);
		const reachesEnd = (wanted.line - lastPage.line || wanted.row - lastPage.row) >= 0;
		const top = reachesEnd ? lastPage : wanted;
		this.top = reachesEnd ? undefined : wanted;
		this.rowsToMove = 0;

		const rows: string[] = [];
		for (let line = top.line; line < lines.length && rows.length < top.row + height; line++) rows.push(...rowsOf(line));
		return rows.slice(top.row, top.row + height);
	}
}
