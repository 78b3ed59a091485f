// Settles where a child works and what it may write, from the words of its call.

import { randomBytes } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isWithin, realPathOf, resolveToolPath } from "../../host/paths.ts";
import type { Activities } from "./activities.ts";
import type { WorkspaceSpec } from "./types.ts";

/** What all workspaces of one session share. */
export interface WorkspaceHost {
	pi: ExtensionAPI;
	/** The folder that holds every child's own. */
	home: string;
	activities: Activities;
	/** Settles when what earlier processes left behind has been dealt with. */
	swept: Promise<void>;
}

/** Paths are real, absolute, and those of the user's project. */
export interface Scope {
	spec: WorkspaceSpec;
	/** The parent's folder, as Pi spells it. */
	sessionCwd: string;
	cwd: string;
	/** The top of the repository, or the parent's folder when there is none. */
	root: string;
	isRepository: boolean;
	/** For the child's diff and kept work. It may not exist yet. */
	folder: string;
	isTemporary: boolean;
	mayWrite(path: string): boolean;
	/** Whether Pi or this package writes the file, so that no child is blamed for it. */
	isHostFile(path: string): boolean;
}

export function scopeOf(
	spec: WorkspaceSpec,
	ctx: ExtensionContext,
	places: { home: string; repository?: string; earlierFolder?: string },
): Scope {
	const { home, repository, earlierFolder } = places;
	const root = repository ?? realPathOf(ctx.cwd);
	const cwd = realPathOf(resolveToolPath(spec.cwd ?? ".", ctx.cwd));
	if (!isWithin(root, cwd)) throw new Error(`cwd must be a folder in the project (${root}), and ${cwd} is not.`);
	if (!existsSync(cwd) || !statSync(cwd).isDirectory()) throw new Error(`cwd ${cwd} is not a folder.`);
	const writable = spec.writable?.map((path) => realPathOf(resolveToolPath(path, cwd)));
	const sessions = realPathOf(resolve(ctx.sessionManager.getSessionDir()));
	const realHome = realPathOf(home);
	const isTranscript = (path: string) =>
		/^\d{4}-\d\d-\d\dT.+_.+\.jsonl$/.test(basename(path)) && isWithin(sessions, path);
	return {
		spec,
		sessionCwd: ctx.cwd,
		cwd,
		root,
		isRepository: repository !== undefined,
		folder: earlierFolder ?? join(realHome, randomBytes(6).toString("hex")),
		isTemporary: !ctx.sessionManager.getSessionFile(),
		mayWrite: (path) => !writable || writable.some((folder) => isWithin(folder, path)),
		isHostFile: (path) => path.startsWith(join(realHome, "/")) || isTranscript(path),
	};
}

/** Paths as a report gives them: relative to the parent's folder when they lie in the project. */
export function shownPaths(paths: Iterable<string>, { root, sessionCwd }: { root: string; sessionCwd: string }) {
	const from = realPathOf(sessionCwd);
	return [...paths].map((path) => (isWithin(root, path) ? relative(from, path) : path));
}
