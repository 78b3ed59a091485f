import { DynamicBorder, type ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { truncateToWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { type Section, TITLE_WIDTH } from "./sections.ts";

/** Rows that the borders, the hint and Pi's footer take. */
const CHROME_ROWS = 7;

export function showPanel(ctx: ExtensionCommandContext, sections: Section[]): Promise<void> {
	return ctx.ui.custom<void>((tui, theme, keys, close) => {
		const border = new DynamicBorder((text) => theme.fg("borderAccent", text));
		let top = 0;

		const rowsAt = (width: number) =>
			sections.flatMap(({ title, lines }) =>
				lines
					.flatMap((line) => wrapTextWithAnsi(line, Math.max(1, width - TITLE_WIDTH - 2)))
					.map((row, index) => ` ${theme.fg("accent", (index === 0 ? title : "").padEnd(TITLE_WIDTH))}${row}`),
			);

		return {
			render(width) {
				const rows = rowsAt(width);
				const height = Math.max(3, tui.terminal.rows - CHROME_ROWS);
				top = Math.max(0, Math.min(top, rows.length - height));
				const hint = theme.fg("dim", ` pi-tiller · ${rows.length > height ? "↑↓ to scroll · " : ""}escape to close`);
				const body = [...rows.slice(top, top + height), hint].map((row) => truncateToWidth(row, width));
				return [...border.render(width), ...body, ...border.render(width)];
			},
			handleInput(key) {
				if (keys.matches(key, "tui.select.cancel") || keys.matches(key, "tui.select.confirm") || key === "q") close();
				top += Number(keys.matches(key, "tui.select.down")) - Number(keys.matches(key, "tui.select.up"));
				tui.requestRender();
			},
			invalidate() {},
		};
	});
}
