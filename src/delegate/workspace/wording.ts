// Turns a workspace's report into the words that the parent's model and the user read.
import type { KeptReason, WorkspaceReport, WorkspaceWarning } from "./types.ts";

const UNLESS = "unless someone else did that while it ran";

export function fileList(paths: string[], most: number): string {
	// A name can hold a line break, which must not pass for a line of evidence.
	const names = paths.slice(0, most).map((path) => (/[\p{Cc},]/u.test(path) ? JSON.stringify(path) : path));
	return names.join(", ") + (paths.length > most ? ` and ${paths.length - most} more` : "");
}

/** What changed and what cannot be told, a line each. Lists of files stop at `most`. */
export function changeLines(report: WorkspaceReport, most = 20): string[] {
	const { changed, maybeChanged, untracked, isolation, inferred = [], doubts = [], discarded = [] } = report;
	const none = maybeChanged.length > 0 || untracked ? "none that are certain" : "none";
	const lines = [`files changed: ${fileList(changed, most) || none}`];
	if (inferred.length > 0) lines.push(`of these, a command changed ${fileList(inferred, most)} (${UNLESS})`);
	const unsure = `changed ${isolation ? "outside the copy " : ""}while its command ran, by it or by someone else`;
	if (maybeChanged.length > 0) lines.push(`${unsure}: ${fileList(maybeChanged, most)}`);
	for (const doubt of doubts) lines.push(`${warningText(doubt, most)} (by this child or by someone else)`);
	if (discarded.length > 0)
		lines.push(`made in the copy and not kept, since git ignores them: ${fileList(discarded, most)}`);
	if (untracked) lines.push(`not all changes could be tracked: ${untracked}`);
	return lines;
}

export function warningText(warning: WorkspaceWarning, most = 20): string {
	return damageText(warning, most) + (warning.isInferred ? ` (${UNLESS})` : "");
}

function damageText(warning: WorkspaceWarning, most: number): string {
	const files = "paths" in warning ? fileList(warning.paths, most) : "";
	switch (warning.kind) {
		case "outside-writable":
			return `a command changed files outside writable: ${files}`;
		case "undid-user":
			return `a command undid the user's uncommitted changes to ${files}`;
		case "unstaged":
			return `a command unstaged ${files}`;
		case "undid-sibling":
			return `a command undid or overwrote the work of ${warning.sibling} in ${files}`;
		case "overlap":
			return `overlap: ${warning.sibling} also changed ${files}`;
		case "moved-ref": {
			const name = warning.ref.replace("refs/heads/", "branch ").replace("refs/tags/", "tag ");
			if (warning.ref.startsWith("refs/") && !warning.to) return `${name} was deleted (it was at ${warning.from})`;
			const verb = warning.ref === "stash" ? "changed" : "moved";
			return `${name} ${verb}: ${warning.from ?? "none"} to ${warning.to ?? "none"}`;
		}
		case "pushed":
			return `a command pushed to ${warning.branch}`;
		case "removed-repository":
			return "the repository's .git was removed";
		case "changed-by-check":
			return `the check changed ${files}, and only the child's own version is kept`;
		case "wrote-outside-copy":
			return `reached outside the copy and changed ${files}`;
		case "tool-outside-copy":
			return `the tool ${warning.tool} ran outside the copy`;
	}
}

/** Whether a worktree's changes were merged, and if not, why and what to do. */
export function landingText({ landing }: WorkspaceReport, childId: string, most = 20): string | undefined {
	if (!landing) return undefined;
	if (landing.state === "merged") return "merged into the working tree, uncommitted";
	const kept = `The work is kept until ${landing.expires?.slice(0, 10) ?? "Pi exits"}`;
	const remedy = `resume ${childId} to carry on, or merge it with /tiller apply ${childId}`;
	return `not merged, because ${reasonText(landing.reason, most)}. ${kept}: ${remedy}`;
}

function reasonText(reason: KeptReason, most: number): string {
	switch (reason.kind) {
		case "unsuccessful":
			return "the task did not succeed";
		case "outside-writable":
			return "it changed files outside writable";
		case "conflict":
			return `of a conflict in ${fileList(reason.paths, most)}`;
		case "error":
			return `the merge failed (${reason.message})`;
	}
}
