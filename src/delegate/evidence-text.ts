import { formatCost, promptTokens, totalUsage } from "../models/usage.ts";
import type { Check, ChildReport } from "./child/report.ts";

/** The lines that say what a child really did. Lists of files stop at `mostFiles`. */
export function evidenceOf(child: ChildReport, mostFiles = 20): string[] {
	const files = (label: string, paths: string[]) => paths.length > 0 && `${label}: ${fileList(paths, mostFiles)}`;
	const usage = totalUsage(Object.values(child.usage));
	const ran = child.transcript !== undefined;
	return [
		child.reason && `reason: ${child.reason}`,
		child.model && `model: ${child.model}`,
		...child.notes.map((note) => `note: ${note}`),
		ran && (files("files changed", child.changed) || "files changed: none"),
		files("changed by this child or by a sibling's command at the same time", child.maybeChanged),
		files("WARNING, a command changed files outside writable", child.outside),
		child.movedHead && `WARNING, HEAD moved: ${child.movedHead}`,
		ran && (child.check ? checkText(child.check) : "check: none, so the answer's claims are unverified"),
		ran && `tokens: ${promptTokens(usage)} in, ${usage.output} out; cost: ${formatCost(usage)}`,
		ran && `id: ${child.id}; transcript: ${child.transcript}`,
	].filter((line) => typeof line === "string" && line !== "") as string[];
}

function checkText({ command, exitCode, output }: Check): string {
	const verdict =
		exitCode === undefined ? "did not finish" : `${exitCode === 0 ? "passed" : "failed"}, exit code ${exitCode}`;
	return `check: \`${command}\` ${verdict}${output && `\n${output.replace(/^/gm, "  ")}`}`;
}

export function fileList(paths: string[], most: number): string {
	// A name can hold a line break, which must not pass for a line of evidence.
	const names = paths.slice(0, most).map((path) => (/[\p{Cc},]/u.test(path) ? JSON.stringify(path) : path));
	return names.join(", ") + (paths.length > most ? ` and ${paths.length - most} more` : "");
}
