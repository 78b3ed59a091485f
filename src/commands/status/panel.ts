// The panel that `/tiller` opens in the terminal: the status text in a frame that scrolls.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { matchesKey } from "@earendil-works/pi-tui";
import { wrapUnderColumn } from "../../ui/columns.ts";
import { framed, isClosingKey, openScreen, roomInFrame, rowsMovedBy } from "../../ui/screen.ts";
import type { Tiller } from "../tiller-state.ts";
import { statusText } from "./sections.ts";

export async function showPanel(tiller: Tiller, ctx: ExtensionCommandContext): Promise<void> {
	const lines = (await statusText(tiller, ctx)).split("\n");
	openScreen(tiller.pi, ctx, ({ tui, theme, close }) => {
		const colourTitle = (row: string) => row.replace(/^\S+/, (title) => theme.fg("accent", title));
		let top = 0;
		return {
			render(width) {
				const rows = lines.flatMap((line) => wrapUnderColumn(line, width - 2));
				const height = roomInFrame(tui);
				top = Math.max(0, Math.min(top, rows.length - height));
				const keys = `${rows.length > height ? "↑↓ scroll · " : ""}esc close · /tiller help lists the commands`;
				return framed(theme, width, theme.bold("pi-tiller"), rows.slice(top, top + height).map(colourTitle), keys);
			},
			handleInput(key) {
				if (isClosingKey(key) || matchesKey(key, "enter")) close();
				else top += rowsMovedBy(key, roomInFrame(tui));
			},
			invalidate() {},
		};
	});
}
