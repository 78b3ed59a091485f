// Shows a component over the chat, with the keyboard, until it closes itself.
//
// Pi counts `ui.custom()` as a question to the user: while one is open, children would wait, and
// a permission dialog would open unannounced. So a screen is an overlay that a widget owns.
import type { ExtensionAPI, ExtensionContext, Theme } from "@earendil-works/pi-coding-agent";
import { type Component, getKeybindings, matchesKey, type TUI, truncateToWidth } from "@earendil-works/pi-tui";

const WIDGET = "tiller-screen";
const [UP, DOWN] = ["\x1b[A", "\x1b[B"];

export type Screen = Component & { dispose?(): void };
export type ScreenHost = ReturnType<typeof screenHost>;

/** Replaces any screen that is open. Pi removes it with the widgets when the session ends. */
export function openScreen(pi: ExtensionAPI, { ui }: ExtensionContext, create: (host: ScreenHost) => Screen): void {
	ui.setWidget(WIDGET, (tui, theme) => {
		const screen = create(screenHost(tui, theme, () => ui.setWidget(WIDGET, undefined)));
		screen.handleMouse = ({ wheelDelta = 0 }) => {
			for (let rows = Math.abs(wheelDelta); rows > 0; rows--) screen.handleInput?.(wheelDelta < 0 ? UP : DOWN);
			return wheelDelta ? { handled: true } : undefined;
		};
		const overlay = tui.showOverlay(screen, { width: "100%", anchor: "bottom-left" });
		// A dialog takes the keyboard but would be drawn underneath.
		const subscriptions = [
			pi.on("ui_prompt_start", () => overlay.setHidden(true)),
			pi.on("ui_prompt_end", () => overlay.setHidden(false)),
		];
		return {
			render: () => [],
			invalidate() {},
			dispose() {
				for (const unsubscribe of subscriptions) unsubscribe();
				overlay.hide();
				screen.dispose?.();
			},
		};
	});
}

function screenHost(tui: TUI, theme: Theme, close: () => void) {
	/** The rows that fit inside the frame. */
	const room = () => Math.max(3, tui.terminal.rows - 3);
	return {
		theme,
		close,
		room,
		redraw: () => tui.requestRender(),
		/** Draws the rows between two rules, with a title in the first and the keys below the second. */
		framed(width: number, title: string, rows: string[], keys: string): string[] {
			const rule = (length: number) => theme.fg("borderAccent", "─".repeat(length));
			const top = truncateToWidth(`${rule(1)} ${theme.bold(title)} ${rule(width)}`, width, "");
			const inset = (row: string) => truncateToWidth(` ${row}`, width, "…");
			return [top, ...rows.map(inset), rule(width), inset(theme.fg("dim", keys))];
		},
		/** Negative for up, infinite for Home and End, and 0 for a key that does not move. */
		rowsMovedBy(key: string): number {
			const [keys, page] = [getKeybindings(), Math.ceil(room() / 2)];
			if (keys.matches(key, "tui.select.up") || matchesKey(key, "k")) return -1;
			if (keys.matches(key, "tui.select.down") || matchesKey(key, "j")) return 1;
			if (keys.matches(key, "tui.select.pageUp")) return -page;
			if (keys.matches(key, "tui.select.pageDown")) return page;
			if (matchesKey(key, "home")) return -Infinity;
			return matchesKey(key, "end") ? Infinity : 0;
		},
	};
}

export function isClosingKey(key: string): boolean {
	return getKeybindings().matches(key, "tui.select.cancel") || matchesKey(key, "q");
}
