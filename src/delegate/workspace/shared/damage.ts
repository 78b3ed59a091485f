// Finds the work that a command destroyed: the user's uncommitted changes, or a sibling's.
import { basename } from "node:path";
import type { Author } from "../siblings.ts";
import type { WorkspaceWarning } from "../types.ts";
import { type Content, isSame, overwrites, reverts } from "./content.ts";
import type { Observation } from "./observe.ts";
import { refsMoved } from "./refs.ts";
import type { TreeState } from "./tree-state.ts";

/** One file that changed during a command. */
export interface FileChange {
	path: string;
	committed: Content;
	/** Before any child changed it. */
	users: Content;
	before: Content;
	after: Content;
}

export function damageToFile(change: FileChange, author: Author, seen: Observation): WorkspaceWarning[] {
	const { path, committed, users, before, after } = change;
	const isUndoneBy = (undoes: typeof reverts, original: Content, work: Content) =>
		undoes(original, work, after) && !undoes(original, work, before);
	const warnings: WorkspaceWarning[] = [];
	for (const { files, spec } of author.siblings) {
		const file = files.get(path);
		if (!file) continue;
		const isUndone = [reverts, overwrites].some((undoes) => isUndoneBy(undoes, file.original, file.work));
		warnings.push({ kind: isUndone ? "undid-sibling" : "overlap", sibling: spec.childId, paths: [path] });
	}
	const [was, now] = [seen.before.uncommitted.get(path), seen.after.uncommitted.get(path)];
	// A file that is clean again may hold another commit's text, or be too large to compare.
	const isCleaned = !now && (users === "unknown" || isUndoneBy(overwrites, committed, users));
	const isBackAtStaged =
		was?.hasUnstaged && now && !now.hasUnstaged && now.staged === was.staged && !isSame(users, after);
	const isEmptied = after instanceof Buffer && !String(after).trim() && isUndoneBy(overwrites, committed, users);
	if (was && (isCleaned || isEmptied || isBackAtStaged || isUndoneBy(reverts, committed, users))) {
		warnings.push({ kind: "undid-user", paths: [path] });
	}
	return warnings;
}

/** Whether a file that is gone has turned up under another name or in another folder. */
export function wasMoved(gone: FileChange, changes: FileChange[]): boolean {
	const holdsIt = ({ path, after }: FileChange) =>
		after === gone.before ||
		isSame(after, gone.before) ||
		(after !== "absent" && basename(path) === basename(gone.path));
	return gone.after === "absent" && changes.some((other) => other.before === "absent" && holdsIt(other));
}

export async function damageToRepository({ before, after, blames }: Observation): Promise<WorkspaceWarning[]> {
	const momentOf = ({ root, refs, heads }: TreeState) => ({ refs, head: heads.get(root) });
	const [from, to] = [momentOf(before), momentOf(after)];
	const wasUnstaged = (path: string) =>
		after.uncommitted.has(path) && !after.uncommitted.get(path)?.staged && !blames.has(path);
	const staged = [...before.uncommitted].flatMap(([path, state]) => (state.staged ? path : []));
	const unstaged = from.head === to.head ? staged.filter(wasUnstaged) : [];
	return [...(await refsMoved(before.root, from, to)), { kind: "unstaged", paths: unstaged }];
}
