// Draws one child. Warnings and reasons hold remedies, so they wrap; the task and answer are cut.
import { getMarkdownTheme, type Theme, type ThemeColor } from "@earendil-works/pi-coding-agent";
import { Markdown, truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { formatCost, totalUsage } from "../../models/usage.ts";
import { oneLine, printable } from "../../ui/say.ts";
import { type Check, type ChildReport, hasEnded } from "../child/report.ts";
import { changeLines, landingText } from "../workspace/wording.ts";
import { MOST_FILES, markOf, stateOf, warningsOf } from "./summary.ts";

/** `heading` leaves out the results. `full` adds the whole answer and the check's output. */
export type Detail = "heading" | "brief" | "full";

const INDENT = "  ";

export function drawCard(child: ChildReport, detail: Detail, theme: Theme, width: number): string[] {
	const room = Math.max(2, width - INDENT.length);
	const cut = (color: ThemeColor, text: string) => [theme.fg(color, shortened(text, room))];
	const wrap = (color: ThemeColor, text: string) =>
		wrapTextWithAnsi(printable(text), room).map((row) => theme.fg(color, row));
	const { workspace, check, answer } = child;
	const isFull = detail === "full";
	const rows = (isFull ? wrap : cut)("text", child.task);

	if (child.action) rows.push(...cut("dim", `› ${child.action}`));
	if (child.reason) rows.push(...wrap(child.outcome === "skipped" ? "dim" : markOf(child)[0], child.reason));
	if (detail !== "heading") {
		if (answer && !isFull && child.outcome === "done") rows.push(...cut("dim", `› ${answer}`));
		if (workspace && child.model && hasEnded(child)) {
			rows.push(...wrap("muted", changeLines(workspace, isFull ? Infinity : MOST_FILES).join("\n")));
		}
		if (check) rows.push(...wrap(check.exitCode === 0 ? "success" : "error", checkLine(check)));
		else if (child.outcome === "done" && workspace?.changed.length) rows.push(theme.fg("muted", "check: none"));
		if (check?.output && isFull) rows.push(...wrap("dim", check.output));
		if (workspace?.landing?.state === "merged") rows.push(...wrap("muted", landingText(workspace, child.id) ?? ""));
		rows.push(...child.notes.flatMap((note) => wrap("warning", note)));
	}
	rows.push(...warningsOf(child).flatMap((warning) => wrap("warning", `warning: ${warning}`)));
	if (isFull && child.transcript) rows.push(...wrap("dim", `transcript: ${child.transcript}`));
	if (isFull && answer) rows.push("", ...new Markdown(printable(answer), 0, 0, getMarkdownTheme()).render(room));
	return [...headline(child, theme, width), ...rows.map((row) => INDENT + row)];
}

/** The model and cost move to a line of their own rather than be cut. */
function headline(child: ChildReport, theme: Theme, width: number): string[] {
	const state = `${stateOf(child)}${child.background && !hasEnded(child) ? " in background" : ""}`;
	const name = `${theme.fg(...markOf(child))} ${theme.bold(oneLine(child.id))} ${theme.fg("muted", state)}`;
	if (!child.model) return [truncateToWidth(name, width, "…")];
	const facts = `${oneLine(child.model)} · ${formatCost(totalUsage(Object.values(child.usage)))}`;
	const joined = `${name}${theme.fg("muted", ` · ${facts}`)}`;
	if (visibleWidth(joined) <= width) return [joined];
	return [name, INDENT + theme.fg("muted", facts)].map((row) => truncateToWidth(row, width, "…"));
}

function checkLine({ command, exitCode }: Check): string {
	const failure = exitCode === undefined ? "did not finish" : `failed with exit code ${exitCode}`;
	return `check ${exitCode === 0 ? "passed" : failure}: ${oneLine(command)}`;
}

/** One line that fits. It has no colour codes, which would reset the card's background. */
function shortened(text: string, width: number): string {
	return printable(truncateToWidth(oneLine(text, 400), width, "…"));
}
