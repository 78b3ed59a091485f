// The live viewer: a list of the session's children, a page for each, and the keys that steer
// them, stop them and move them to the background.
import type { ExtensionAPI, ExtensionContext, ThemeColor } from "@earendil-works/pi-coding-agent";
import { type Focusable, getKeybindings, Input, parseKey, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { messageOf } from "../../errors.ts";
import { columns } from "../../ui/columns.ts";
import { oneLine, say } from "../../ui/say.ts";
import {
	framed,
	isClosingKey,
	openScreen,
	roomInFrame,
	rowsMovedBy,
	type Screen,
	type ScreenHost,
} from "../../ui/screen.ts";
import { type ChildReport, hasEnded } from "../child/report.ts";
import type { Delegation } from "../install.ts";
import { drawCard } from "./card.ts";
import { ChildPage } from "./child-page.ts";
import { markOf, NO_CHILDREN, stateOf } from "./summary.ts";

/** How often a streaming reply is drawn. */
const FRAME_MS = 100;

/** With an id, it opens at that child's page. */
export function openViewer(pi: ExtensionAPI, delegation: Delegation, ctx: ExtensionContext, id?: string): void {
	if (delegation.list().length === 0) say(ctx, NO_CHILDREN);
	else openScreen(pi, ctx, (host) => new Viewer(delegation, host, ctx, id));
}

class Viewer implements Screen, Focusable {
	focused = false;
	private selected: string | undefined;
	private page: ChildPage | undefined;
	/** What the bottom of the screen is asking for, or has to say. */
	private steering: Input | undefined;
	private isConfirmingStop = false;
	private notice: [ThemeColor, string] | undefined;
	private readonly delegation: Delegation;
	private readonly host: ScreenHost;
	private readonly ctx: ExtensionContext;
	readonly dispose: () => void;

	constructor(delegation: Delegation, host: ScreenHost, ctx: ExtensionContext, id?: string) {
		this.delegation = delegation;
		this.host = host;
		this.ctx = ctx;
		this.selected = id ?? (delegation.live()[0] ?? delegation.list().at(-1))?.id;
		if (id) this.open(id);
		const frames = setInterval(
			() => this.page && delegation.session(this.page.id) && host.tui.requestRender(),
			FRAME_MS,
		);
		const unsubscribe = delegation.subscribe(() => this.page?.follow());
		this.dispose = () => {
			clearInterval(frames);
			unsubscribe();
		};
	}

	invalidate(): void {}

	render(width: number): string[] {
		const { theme, tui } = this.host;
		const children = this.delegation.list();
		const index = children.findIndex(({ id }) => id === this.selected);
		const child = children[index];
		const room = Math.max(2, width - 2);
		const bottom = this.bottomRows(room);
		const height = Math.max(1, roomInFrame(tui) - bottom.length);
		const card = child ? this.cardRows(child, room, height) : [];
		const rule = theme.fg("borderMuted", "─".repeat(room));
		const rows = this.page
			? [...card, rule, ...this.page.render(room, Math.max(1, height - card.length - 1))]
			: [...this.listRows(children, index, Math.ceil(height / 2)), rule, ...card];
		const body = Array.from({ length: height }, (_, row) => rows[row] ?? "");
		const showing = this.page ? ` · ${this.page.showing}${this.page.pager.isAtEnd ? "" : " · ↓ more"}` : "";
		const title = `${theme.bold("Subagents")} ${index + 1}/${children.length}${showing}`;
		return framed(theme, width, title, [...body, ...bottom], this.keyHints(child));
	}

	handleInput(key: string): void {
		const child = this.selected === undefined ? undefined : this.delegation.find(this.selected);
		this.notice = undefined;
		if (this.steering) this.steering.handleInput(key);
		else if (this.isConfirmingStop) {
			this.isConfirmingStop = false;
			if (child && parseKey(key) === "y") void this.attempt(() => this.delegation.stop(child.id, "user"));
		} else if (!child || (isClosingKey(key) && !this.page) || parseKey(key) === "f2") this.host.close();
		else if (isClosingKey(key)) this.page = undefined;
		else if (getKeybindings().matches(key, "tui.select.confirm")) this.open(child.id);
		else this.act(key, child);
	}

	private act(key: string, child: ChildReport): void {
		const name = parseKey(key);
		if (name === "d") void this.open(child.id).toggleDiff();
		else if (name === "o") this.page?.conversation.toggleOutput();
		else if (name === "s" && !hasEnded(child)) this.askForSteering(child.id);
		else if (name === "x") this.isConfirmingStop = !hasEnded(child);
		else if (name === "b" && this.delegation.moveToBackground() > 0) this.host.close();
		else {
			const rows = rowsMovedBy(key, Math.ceil(roomInFrame(this.host.tui) / 2));
			if (this.page) this.page.pager.scroll(rows);
			else this.moveSelection(rows);
		}
	}

	private open(id: string): ChildPage {
		this.page ??= new ChildPage(id, this.delegation, this.host, this.ctx);
		return this.page;
	}

	private moveSelection(rows: number): void {
		const ids = this.delegation.list().map(({ id }) => id);
		this.selected = ids[Math.max(0, Math.min(ids.length - 1, ids.indexOf(this.selected ?? "") + rows))];
	}

	private askForSteering(id: string): void {
		const input = new Input({ prompt: "Steer: " });
		this.steering = input;
		input.onEscape = () => {
			this.steering = undefined;
		};
		// If the child has ended meanwhile, the text stays in the box.
		input.onSubmit = (text) =>
			this.attempt(() => {
				if (!text.trim()) return;
				this.delegation.steer(id, text.trim());
				this.steering = undefined;
				this.notice = ["success", `Sent to ${id}.`];
			});
	}

	private async attempt(action: () => unknown): Promise<void> {
		try {
			await action();
		} catch (error) {
			this.notice = ["error", messageOf(error)];
		}
		this.host.tui.requestRender();
	}

	private cardRows(child: ChildReport, width: number, height: number): string[] {
		if (!this.page) return drawCard(child, "brief", this.host.theme, width);
		// The transcript shows the action, and would jump as that line came and went.
		return drawCard({ ...child, action: undefined }, "heading", this.host.theme, width).slice(0, Math.ceil(height / 3));
	}

	/** Only the rows around the selected one. */
	private listRows(children: ChildReport[], index: number, most: number): string[] {
		const { theme } = this.host;
		const first = Math.max(0, Math.min(index - Math.floor(most / 2), children.length - most));
		const shown = children.slice(first, first + most);
		const rows = columns(shown.map((child) => [oneLine(child.id), stateOf(child), oneLine(child.task)])).split("\n");
		return shown.map((child, row) => {
			const isSelected = child.id === this.selected;
			const text = theme.fg(isSelected ? "accent" : "text", rows[row] ?? "");
			return `${isSelected ? theme.fg("accent", "→") : " "} ${theme.fg(...markOf(child))} ${text}`;
		});
	}

	private bottomRows(width: number): string[] {
		const notice: typeof this.notice = this.isConfirmingStop ? ["warning", `Stop ${this.selected}?`] : this.notice;
		const rows = notice ? wrapTextWithAnsi(this.host.theme.fg(notice[0], oneLine(notice[1], 400)), width) : [];
		if (!this.steering) return rows;
		this.steering.focused = this.focused;
		return [...rows, ...this.steering.render(width)];
	}

	/** Only the keys that do something now. */
	private keyHints(child: ChildReport | undefined): string {
		if (this.steering) return "enter send · esc cancel";
		if (this.isConfirmingStop) return "y stop it · any other key cancels";
		const hints = [
			this.page ? "↑↓ scroll" : "↑↓ pick · enter read",
			this.page?.showing === "diff" ? "d transcript" : "d diff",
			child && !hasEnded(child) && "s steer · x stop",
			this.delegation.live().some(({ background }) => !background) && "b background",
			this.page ? "esc back" : "esc close",
		];
		return hints.filter(Boolean).join(" · ");
	}
}
