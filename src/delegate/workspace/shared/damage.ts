// Finds the work that a command destroyed: the user's uncommitted changes, or a sibling's.
import type { Author } from "../siblings.ts";
import type { WorkspaceWarning } from "../types.ts";
import { type Content, isSame, overwrites, reverts } from "./content.ts";
import type { Observation } from "./observe.ts";
import { refsMoved } from "./tree-state.ts";

/** One file that changed during a command. */
export interface FileChange {
	path: string;
	committed: Content;
	/** Before any child changed it. */
	users: Content;
	before: Content;
	after: Content;
}

export function damageToFiles(changes: FileChange[], author: Author, seen: Observation): WorkspaceWarning[] {
	const arrived = changes.filter(({ before }) => before === "absent").map(({ after }) => after);
	const wasMoved = (content: Content) => arrived.some((other) => other === content || isSame(other, content));
	return changes.flatMap(({ path, committed, users, before, after }) => {
		if (after === "absent" && wasMoved(before)) return [];
		const isUndoneBy = (undoes: typeof reverts, original: Content, work: Content) =>
			undoes(original, work, after) && !undoes(original, work, before);
		const warnings: WorkspaceWarning[] = [];
		for (const { files, spec } of author.siblings) {
			const file = files.get(path);
			if (!file) continue;
			const isUndone = [reverts, overwrites].some((undoes) => isUndoneBy(undoes, file.original, file.work));
			warnings.push({ kind: isUndone ? "undid-sibling" : "overlap", sibling: spec.childId, paths: [path] });
		}
		// Of a file too large to compare, git still tells that it holds nothing uncommitted any more.
		const isCleaned = users === "unknown" && !seen.after.uncommitted.has(path);
		if (seen.before.uncommitted.has(path) && (isCleaned || isUndoneBy(reverts, committed, users))) {
			warnings.push({ kind: "undid-user", paths: [path] });
		}
		return warnings;
	});
}

export function damageToRepository({ before, after, mine, unsure }: Observation): WorkspaceWarning[] {
	const { root } = before;
	const changed = new Set([...mine, ...unsure]);
	const wasUnstaged = (path: string) => (after.uncommitted.get(path) ?? "staged") !== "staged" && !changed.has(path);
	const staged = [...before.uncommitted].filter(([, state]) => state === "staged").map(([path]) => path);
	const unstaged = before.heads.get(root) === after.heads.get(root) ? staged.filter(wasUnstaged) : [];
	return [...refsMoved(before, after), { kind: "unstaged", paths: unstaged }];
}
