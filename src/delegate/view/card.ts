import { contentText } from "@earendil-works/pi-ai";
import {
	type AgentToolResult,
	getMarkdownTheme,
	keyHint,
	type Theme,
	type ToolRenderResultOptions,
} from "@earendil-works/pi-coding-agent";
import { type Component, Container, Markdown, Spacer, Text, TruncatedText } from "@earendil-works/pi-tui";
import { formatCost, totalUsage } from "../../models/usage.ts";
import { oneLine, printable } from "../../ui/say.ts";
import type { ChildReport, Outcome, SubagentDetails } from "../child/report.ts";
import { evidenceOf } from "../evidence-text.ts";
import type { SubagentCall } from "../request.ts";
import { warningText } from "../workspace/wording.ts";

const MARKS: Record<Outcome, [color: Parameters<Theme["fg"]>[0], mark: string]> = {
	queued: ["dim", "○"],
	running: ["accent", "●"],
	done: ["success", "✓"],
	failed: ["error", "✗"],
	refused: ["error", "✗"],
	aborted: ["warning", "■"],
	skipped: ["dim", "–"],
};

export function renderCall({ agent, resume, tasks, chain }: SubagentCall, theme: Theme): Component {
	const what = chain?.length
		? `chain of ${chain.length}`
		: tasks?.length
			? `${tasks.length} in parallel`
			: agent || resume;
	return new Text(
		`${theme.fg("toolTitle", theme.bold("subagent"))} ${theme.fg("accent", oneLine(`${what ?? ""}`))}`,
		0,
		0,
	);
}

export function renderResult(
	{ content, details }: AgentToolResult<SubagentDetails | undefined>,
	{ expanded }: ToolRenderResultOptions,
	theme: Theme,
): Component {
	if (!details?.children) return new Text(printable(contentText(content)), 0, 0);
	const view = new Container();
	for (const child of details.children) {
		view.addChild(new TruncatedText(headline(child, theme), 0, 0));
		for (const part of expanded ? inFull(child, theme) : inBrief(child, theme)) view.addChild(part);
	}
	if (!expanded) view.addChild(new Text(keyHint("app.tools.expand", "to expand"), 0, 0));
	return view;
}

function headline({ id, outcome, model, seconds, usage }: ChildReport, theme: Theme): string {
	const cost = formatCost(totalUsage(Object.values(usage)));
	const facts = model ? `${oneLine(model)} · ${Math.round(seconds)}s · ${cost}` : outcome;
	return `${theme.fg(...MARKS[outcome])} ${theme.bold(oneLine(id))} ${theme.fg("muted", facts)}`;
}

function inBrief(child: ChildReport, theme: Theme): Component[] {
	const warnings = [...child.notes, ...(child.workspace?.warnings.map((warning) => warningText(warning)) ?? [])];
	const gist = child.reason ?? child.action ?? (child.answer || child.task);
	return [
		...warnings.map((warning) => new Text(theme.fg("warning", oneLine(warning)), 2, 0)),
		new TruncatedText(theme.fg(child.reason ? "error" : "dim", oneLine(gist)), 2, 0),
	];
}

function inFull(child: ChildReport, theme: Theme): Component[] {
	const lines = [`task: ${child.task}`, ...(child.action ? [`now: ${child.action}`] : []), ...evidenceOf(child)];
	return [
		new Text(theme.fg("dim", printable(lines.join("\n"))), 2, 0),
		new Markdown(printable(child.answer), 2, 0, getMarkdownTheme()),
		new Spacer(1),
	];
}
