// What the viewer shows of the child that is open: its conversation or its diff.
import type { AgentSession, ExtensionContext, ThemeColor } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../errors.ts";
import type { ScreenHost } from "../../ui/screen.ts";
import type { Delegation } from "../install.ts";
import { Conversation } from "./conversation.ts";
import { type Line, linesOf, Pager } from "./pager.ts";

export class ChildPage {
	readonly conversation = new Conversation();
	showing: "transcript" | "diff" = "transcript";
	private readonly pagers: Record<ChildPage["showing"], Pager>;
	private diff = linesOf("Reading the changes…", "dim");
	private whyEmpty = "Nothing has been said yet.";
	/** Kept after the child has ended, so that its last message is read too. */
	private session: AgentSession | undefined;
	private readonly delegation: Delegation;
	private readonly host: ScreenHost;
	readonly id: string;

	constructor(id: string, delegation: Delegation, host: ScreenHost, ctx: ExtensionContext) {
		this.id = id;
		this.delegation = delegation;
		this.host = host;
		this.pagers = { transcript: new Pager(host.theme, "end"), diff: new Pager(host.theme, "top") };
		this.follow();
		if (!this.session) void this.readStored(ctx);
	}

	get pager(): Pager {
		return this.pagers[this.showing];
	}

	/** Call after each of the child's events: a short run may come and go between two frames. */
	follow(): void {
		this.session = this.delegation.session(this.id) ?? this.session;
	}

	/** The diff is read afresh each time that it is shown. */
	async toggleDiff(): Promise<void> {
		this.showing = this.showing === "diff" ? "transcript" : "diff";
		if (this.showing === "transcript") return;
		try {
			const diff = await this.delegation.diff(this.id);
			this.diff = diff ? diffLines(diff) : linesOf("No changes to show.", "dim");
		} catch (error) {
			this.diff = linesOf(messageOf(error), "error");
		}
		this.pagers.diff.scroll(-Infinity);
		this.host.tui.requestRender();
	}

	render(width: number, height: number): string[] {
		const lines = this.showing === "diff" ? this.diff : this.conversation.lines(this.session);
		return this.pager.render(lines.length > 0 ? lines : linesOf(this.whyEmpty, "dim"), width, height);
	}

	private async readStored(ctx: ExtensionContext): Promise<void> {
		try {
			this.conversation.read((await this.delegation.transcript(this.id, ctx)).toReversed());
			if (this.delegation.find(this.id)?.model) this.whyEmpty = "Its transcript is gone.";
		} catch (error) {
			this.whyEmpty = messageOf(error);
		}
		this.host.tui.requestRender();
	}
}

/** Between a file's `diff` line and its first hunk, `+++` and `---` are not changes. */
function diffLines(diff: string): Line[] {
	const colors: Record<string, ThemeColor> = { "+": "toolDiffAdded", "-": "toolDiffRemoved", "@": "dim" };
	let isHeader = true;
	return diff
		.trimEnd()
		.split("\n")
		.flatMap((line) => {
			isHeader = line.startsWith("diff ") || (isHeader && !line.startsWith("@@"));
			return linesOf(line, isHeader ? "accent" : (colors[line.charAt(0)] ?? "toolDiffContext"));
		});
}
