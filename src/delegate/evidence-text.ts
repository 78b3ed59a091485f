// The lines that say what a child really did, for the parent's model and for an expanded card.
import { formatCost, promptTokens, totalUsage } from "../models/usage.ts";
import type { Check, ChildReport } from "./child/report.ts";
import { changeLines, landingText, warningText } from "./workspace/wording.ts";

/** Lists of files stop at `mostFiles`. */
export function evidenceOf(child: ChildReport, mostFiles = 20): string[] {
	const { id, reason, model, workspace, check, transcript } = child;
	const causes = [
		reason && `reason: ${reason}`,
		model && `model: ${model}`,
		...child.notes.map((note) => `note: ${note}`),
	];
	if (!workspace || (!model && !workspace.landing)) return causes.filter((line) => line !== undefined);
	const usage = totalUsage(Object.values(child.usage));
	const landing = landingText(workspace, id, mostFiles);
	return [
		...causes,
		...changeLines(workspace, mostFiles),
		landing && `worktree: ${landing}`,
		...workspace.warnings.map((warning) => `WARNING, ${warningText(warning, mostFiles)}`),
		check ? checkText(check) : "check: none, so the answer's claims are unverified",
		`tokens: ${promptTokens(usage)} in, ${usage.output} out; cost: ${formatCost(usage)}`,
		`id: ${id}${transcript ? `; transcript: ${transcript}` : ""}`,
	].filter((line) => line !== undefined);
}

function checkText({ command, exitCode, output }: Check): string {
	const verdict =
		exitCode === undefined ? "did not finish" : `${exitCode === 0 ? "passed" : "failed"}, exit code ${exitCode}`;
	return `check: \`${command}\` ${verdict}${output && `\n${output.replace(/^/gm, "  ")}`}`;
}
