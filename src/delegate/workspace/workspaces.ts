// The workspaces of one session: admitting and opening them, and serving finished children.
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { isPiTool } from "../../host/builtin-tools.ts";
import { realPathOf } from "../../host/paths.ts";
import { lazy } from "../../lazy.ts";
import { noFindings } from "./findings.ts";
import { repositoryAround } from "./git.ts";
import { scopeOf, type WorkspaceHost } from "./scope.ts";
import { sharedSite } from "./shared/site.ts";
import { createAuthors } from "./siblings.ts";
import type { Site } from "./site.ts";
import { diffFile } from "./storage.ts";
import type { Workspace, WorkspaceReport, Workspaces } from "./types.ts";
import { createWorkspace } from "./workspace.ts";

const loadWorktree = lazy(() => import("./worktree/site.ts"));

export function createWorkspaces(host: WorkspaceHost): Workspaces & { closeAll(): Promise<void> } {
	const { pi, home } = host;
	const authors = createAuthors();
	/** By folder. */
	const open = new Map<string, { site: Site; workspace: Workspace }>();
	/** A session file may come from anywhere, so only the folder's name is taken from it. */
	const folderOf = ({ folder }: WorkspaceReport) =>
		join(realPathOf(home), basename(folder ?? "").replace(/\W/g, "") || "none");

	return {
		async admit(spec, ctx) {
			const [repository, worktree] = await Promise.all([repositoryAround(ctx.cwd), spec.isolation && loadWorktree()]);
			const earlierFolder = spec.earlier?.folder ? folderOf(spec.earlier) : undefined;
			const scope = scopeOf(spec, ctx, { home, repository, earlierFolder });
			const foreignShell = pi.getActiveTools().find((name) => /^(bash|powershell)$/.test(name) && !isPiTool(pi, name));
			if (worktree) await worktree.refuseUnfit(pi, scope);
			else if (spec.cwd && foreignShell)
				throw new Error(`cwd cannot be honoured: another extension owns the ${foreignShell} tool.`);

			return async () => {
				if (earlierFolder) await host.swept;
				const context = { ...host, scope, findings: noFindings(), authors, author: authors.join(spec) };
				const site = await (async () => (worktree ? worktree.worktreeSite(context) : sharedSite(context)))().catch(
					(error) => {
						authors.leave(context.author);
						throw error;
					},
				);
				const workspace = createWorkspace(context, site);
				open.set(scope.folder, { site, workspace });
				return {
					...workspace,
					close: (succeeded) => workspace.close(succeeded).finally(() => open.delete(scope.folder)),
				};
			};
		},

		async diff(report) {
			await host.swept;
			const folder = folderOf(report);
			const running = open.get(folder)?.site;
			if (running) return running.diff();
			return readFile(diffFile(folder), "utf8").catch(() => {
				if (report.changed.length === 0) return "";
				throw new Error("The diff of this child is no longer kept.");
			});
		},

		async apply(report, ctx) {
			await host.swept;
			const folder = folderOf(report);
			if (open.has(folder)) throw new Error("This child is still running. Wait for it, or stop it first.");
			return (await loadWorktree()).applyLater(host.activities, { ...report, folder }, ctx.cwd);
		},

		async closeAll() {
			await Promise.all([...open.values()].map(({ workspace }) => workspace.close(false)));
		},
	};
}
