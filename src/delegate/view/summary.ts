// A child's state in words, shared by the cards, the viewer and the commands.
import type { ExtensionContext, ThemeColor } from "@earendil-works/pi-coding-agent";
import { show } from "../../ui/columns.ts";
import { type ChildReport, hasEnded, type Outcome } from "../child/report.ts";
import { landingText, warningText } from "../workspace/wording.ts";

export const MOST_FILES = 8;
export const NO_CHILDREN = "No subagent has run in this session.";

const MARKS: Record<Outcome, [ThemeColor, string]> = {
	queued: ["dim", "○"],
	running: ["accent", "●"],
	done: ["success", "✓"],
	failed: ["error", "✗"],
	refused: ["error", "✗"],
	aborted: ["warning", "■"],
	skipped: ["dim", "–"],
};

/** What the user should know before they trust the child's work. */
export function warningsOf({ id, workspace }: ChildReport): string[] {
	if (!workspace) return [];
	const kept = workspace.landing?.state === "kept" && landingText(workspace, id, MOST_FILES);
	return [...workspace.warnings.map((warning) => warningText(warning, MOST_FILES)), ...(kept ? [kept] : [])];
}

export function sayWarnings(ctx: ExtensionContext, child: ChildReport): void {
	for (const warning of warningsOf(child)) show(ctx, `tiller: subagent ${child.id}: ${warning}`, "warning");
}

/** A child with a warning gets no tick. */
export function markOf(child: ChildReport): [color: ThemeColor, mark: string] {
	return child.outcome === "done" && warningsOf(child).length > 0 ? ["warning", "!"] : MARKS[child.outcome];
}

/** The outcome, with the time taken so far: `running 1m 5s`. */
export function stateOf(child: ChildReport): string {
	const outcome = child.outcome === "aborted" ? "stopped" : child.outcome;
	if (!child.startedAt && !child.model) return outcome;
	const seconds = Math.round(hasEnded(child) ? child.seconds : (Date.now() - (child.startedAt ?? Date.now())) / 1000);
	return `${outcome} ${seconds < 60 ? "" : `${Math.floor(seconds / 60)}m `}${seconds % 60}s`;
}
