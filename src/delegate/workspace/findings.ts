// Collects what is found out about one child, and gives it as a report.
import { type Scope, shownPaths } from "./scope.ts";
import type { WorkspaceReport, WorkspaceWarning } from "./types.ts";

/** Paths are absolute until they are reported. */
export interface Findings {
	changed: Set<string>;
	maybeChanged: Set<string>;
	untracked?: string;
	warnings: WorkspaceWarning[];
	doubts: WorkspaceWarning[];
}

export function noFindings(): Findings {
	return { changed: new Set(), maybeChanged: new Set(), warnings: [], doubts: [] };
}

export function reportOf(
	{ changed, maybeChanged, untracked, warnings, doubts }: Findings,
	scope: Scope,
): WorkspaceReport {
	return {
		changed: shownPaths(changed, scope),
		maybeChanged: shownPaths(
			[...maybeChanged].filter((path) => !changed.has(path)),
			scope,
		),
		untracked,
		warnings: combined(warnings, scope),
		doubts: combined(doubts, scope),
		isolation: scope.spec.isolation,
		folder: scope.folder,
	};
}

/** Warnings that differ only in their paths become one, and one with no paths is dropped. */
function combined(warnings: WorkspaceWarning[], scope: Scope): WorkspaceWarning[] {
	const groups = Map.groupBy(warnings, (warning) => JSON.stringify({ ...warning, paths: undefined }));
	return [...groups.values()].flatMap(([first, ...others]): WorkspaceWarning[] => {
		if (!first || !("paths" in first)) return first ? [first] : [];
		const paths = new Set([first, ...others].flatMap((warning) => ("paths" in warning ? warning.paths : [])));
		return paths.size > 0 ? [{ ...first, paths: shownPaths(paths, scope) }] : [];
	});
}
