// The live viewer: a list of the session's children, a page for each, and the keys that steer
// them, stop them and move them to the background.
import type { ExtensionAPI, ExtensionContext, ThemeColor } from "@earendil-works/pi-coding-agent";
import { type Focusable, Input, parseKey, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { messageOf } from "../../errors.ts";
import { columns } from "../../ui/columns.ts";
import { oneLine, say } from "../../ui/say.ts";
import { isClosingKey, openScreen, type Screen, type ScreenHost } from "../../ui/screen.ts";
import { type ChildReport, hasEnded } from "../child/report.ts";
import type { Delegation } from "../install.ts";
import { drawCard } from "./card.ts";
import { type ChildPage, childPage } from "./child-page.ts";
import { markOf, NO_CHILDREN, stateOf } from "./summary.ts";

/** With an id, it opens at that child's page. */
export function openViewer(pi: ExtensionAPI, delegation: Delegation, ctx: ExtensionContext, id?: string): void {
	const first = id ?? (delegation.live()[0] ?? delegation.list().at(-1))?.id;
	if (!first) say(ctx, NO_CHILDREN);
	else openScreen(pi, ctx, (host) => viewer(delegation, host, ctx, { id: first, isOpen: id !== undefined }));
}

function viewer(
	delegation: Delegation,
	host: ScreenHost,
	ctx: ExtensionContext,
	first: { id: string; isOpen: boolean },
): Screen & Focusable {
	const { theme } = host;
	let selected = first.id;
	let page: ChildPage | undefined;
	let steering: Input | undefined;
	let isConfirmingStop = false;
	let notice: [ThemeColor, string] | undefined;

	function open(): ChildPage {
		page ??= childPage(selected, delegation, host, ctx);
		return page;
	}

	function backToList(): void {
		page?.dispose();
		page = undefined;
	}

	async function attempt(action: () => unknown): Promise<void> {
		try {
			await action();
		} catch (error) {
			notice = ["error", messageOf(error)];
		}
		host.redraw();
	}

	/** The box opens for a child that has just ended too, or the user's words would run as keys. */
	function askForSteering(): void {
		steering = new Input({ prompt: "Steer: " });
		steering.onEscape = () => {
			steering = undefined;
		};
		steering.onSubmit = (text) =>
			attempt(async () => {
				if (!text.trim()) return;
				const id = selected;
				// Closed at once, so that a second Enter sends nothing.
				steering = undefined;
				await delegation.tell(id, text.trim(), ctx);
				notice = ["success", `Sent to ${id}.`];
			});
	}

	function act(key: string): void {
		const name = parseKey(key);
		if (name === "f2" || (isClosingKey(key) && !page)) host.close();
		else if (isClosingKey(key)) backToList();
		else if (name === "enter") open();
		else if (name === "d") void open().toggleDiff();
		else if (name === "o") page?.toggleOutput();
		else if (name === "s") askForSteering();
		else if (name === "x") isConfirmingStop = delegation.live().some(({ id }) => id === selected);
		else if (name === "b" && delegation.moveToBackground() > 0) host.close();
		else if (page) page.pager().scroll(host.rowsMovedBy(key));
		else {
			const ids = delegation.list().map(({ id }) => id);
			selected = ids[Math.max(0, Math.min(ids.length - 1, ids.indexOf(selected) + host.rowsMovedBy(key)))] ?? selected;
		}
	}

	/** Only the rows around the selected one. */
	function listRows(children: ChildReport[], index: number, most: number): string[] {
		const top = Math.max(0, Math.min(index - Math.floor(most / 2), children.length - most));
		const shown = children.slice(top, top + most);
		const rows = columns(shown.map((child) => [oneLine(child.id), stateOf(child), oneLine(child.task)])).split("\n");
		return shown.map((child, row) => {
			const [color, arrow] = child.id === selected ? (["accent", "→"] as const) : (["text", " "] as const);
			return `${theme.fg(color, arrow)} ${theme.fg(...markOf(child))} ${theme.fg(color, rows[row] ?? "")}`;
		});
	}

	function bodyRows(children: ChildReport[], child: ChildReport, width: number, height: number): string[] {
		const rule = theme.fg("borderMuted", "─".repeat(width));
		if (!page) {
			const list = listRows(children, children.indexOf(child), Math.ceil(height / 2));
			return [...list, rule, ...drawCard(child, "brief", theme, width)];
		}
		// The transcript shows the action, and would jump as that line came and went.
		const card = drawCard({ ...child, action: undefined }, "heading", theme, width).slice(0, Math.ceil(height / 3));
		return [...card, rule, ...page.render(width, Math.max(1, height - card.length - 1))];
	}

	/** Only the keys that do something now. */
	function keyHints(child: ChildReport): string {
		if (steering) return "enter send · esc cancel";
		if (isConfirmingStop) return "y stop it · any other key cancels";
		const hints = [
			page ? "↑↓ scroll" : "↑↓ pick · enter read",
			page?.showing() === "diff" ? "d transcript" : "d diff",
			!hasEnded(child) && "s steer · x stop",
			delegation.live().some(({ background }) => !background) && "b background",
			page ? "esc back" : "esc close",
		];
		return hints.filter(Boolean).join(" · ");
	}

	if (first.isOpen) open();
	return {
		focused: false,
		invalidate() {},
		dispose: backToList,
		handleInput(key) {
			notice = undefined;
			if (steering) steering.handleInput(key);
			else if (!isConfirmingStop) act(key);
			else {
				isConfirmingStop = false;
				if (parseKey(key) === "y") void attempt(() => delegation.stop(selected, "user"));
			}
		},
		render(outerWidth) {
			const width = Math.max(2, outerWidth - 2);
			const children = delegation.list();
			const child = children.find(({ id }) => id === selected);
			if (!child) return host.framed(outerWidth, "Subagents", [NO_CHILDREN], "esc close");
			const said: typeof notice = isConfirmingStop ? ["warning", `Stop ${selected}?`] : notice;
			if (steering) steering.focused = this.focused;
			const bottom = [
				...(said ? wrapTextWithAnsi(theme.fg(said[0], oneLine(said[1], 400)), width) : []),
				...(steering?.render(width) ?? []),
			];
			const height = Math.max(1, host.room() - bottom.length);
			const body = bodyRows(children, child, width, height);
			const showing = page ? ` · ${page.showing()}${page.pager().isAtEnd() ? "" : " · ↓ more"}` : "";
			const title = `Subagents ${children.indexOf(child) + 1}/${children.length}${showing}`;
			const padded = Array.from({ length: height }, (_, row) => body[row] ?? "");
			return host.framed(outerWidth, title, [...padded, ...bottom], keyHints(child));
		},
	};
}
