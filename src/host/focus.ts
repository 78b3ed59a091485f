// Finds the component that has the keyboard. Pi's terminal has `getFocusedComponent()`, but its
// `TUI` interface does not promise it. Without it nothing is found, so no key is sent anywhere.
import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import type { Component, TUI } from "@earendil-works/pi-tui";

const WIDGET = "tiller-focus";

export interface Focus {
	component(): Component | undefined;
	/** The focused component, unless that is the editor. */
	dialog(): Component | undefined;
	/** Gives a component keys as if the user had pressed them. */
	press(target: Component | undefined, keys: string[]): void;
	redraw(): void;
}

export function focusOf(ui: ExtensionUIContext): Focus {
	let terminal: (TUI & { getFocusedComponent?(): Component | null }) | undefined;
	// Only a component's factory is given the terminal.
	ui.setWidget(WIDGET, (tui) => {
		terminal = tui;
		return { render: () => [], invalidate() {} };
	});
	ui.setWidget(WIDGET, undefined);

	const component = () => terminal?.getFocusedComponent?.() ?? undefined;
	return {
		component,
		redraw: () => terminal?.requestRender(),
		dialog() {
			const focused = component();
			return focused && "getText" in focused ? undefined : focused;
		},
		press(target, keys) {
			for (const key of keys) target?.handleInput?.(key);
			terminal?.requestRender();
		},
	};
}
