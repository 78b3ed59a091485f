// A child in a copy of the user's tree. The snapshot is taken before its first request, and the
// files are written while that request is in flight.
import { existsSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { dirname, join, relative, sep } from "node:path";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import pLimit from "p-limit";
import { messageOf } from "../../../errors.ts";
import { isBuiltinName, isPiTool, isShell, ownerOfTool } from "../../../host/builtin-tools.ts";
import { isWithin } from "../../../host/paths.ts";
import type { Effects } from "../effects.ts";
import { git, repositoryAround } from "../git.ts";
import { isUnder, type Scope } from "../scope.ts";
import { observe } from "../shared/observe.ts";
import { lastPushes } from "../shared/refs.ts";
import type { RunCall, Site, SiteContext } from "../site.ts";
import { claimFolder, diffFile, keptWorkIn, remove } from "../storage.ts";
import type { Landing } from "../types.ts";
import { fileList } from "../wording.ts";
import * as copies from "./copy.ts";
import { copyIgnored } from "./ignored-files.ts";
import { carryOn, kept, land } from "./landing.ts";
import { keptPaths } from "./merge.ts";
import { locate, shellRedirection, writePythonHook } from "./redirection.ts";
import { movePath, replacer } from "./relocate.ts";

/** The first with `merge-tree --write-tree`. */
const OLDEST_GIT = "2.38";
const IN_A_COPY =
	"You work in a private copy of the project, with its uncommitted changes. Paths into the project, " +
	"absolute ones too, mean the copy. Your changes are merged into the user's tree if you succeed.";

/** Throws why no worktree can be made, or returns what makes it. */
export async function admitWorktree(pi: ExtensionAPI, scope: Scope) {
	const cwd = scope.parentCwd;
	const [root, about] = await Promise.all([repositoryAround(cwd), git({ cwd }, ["--version"]).catch(() => "")]);
	const refusal = (reason: string) => new Error(`A worktree cannot be made, because ${reason}.`);
	const version = /\d+\.\d+/.exec(about)?.[0];
	if (!version || version.localeCompare(OLDEST_GIT, "en", { numeric: true }) < 0) {
		throw refusal(`it needs git ${OLDEST_GIT} or newer, and ${version ? `this is ${version}` : "git was not found"}`);
	}
	if (!root) throw refusal(`${cwd} is not in a git repository`);
	const included = await readFile(join(root, ".worktreeinclude"), "utf8").catch(() => "");
	// Git would read it without complaint, and match nothing.
	if (/[\0\uFFFD]|\r[^\r\n]/.test(included))
		throw refusal(".worktreeinclude is not UTF-8 text with LF or CRLF line ends");
	const foreign = pi.getAllTools().find(({ name }) => isBuiltinName(name) && !isPiTool(pi, name));
	if (foreign)
		throw refusal(`the ${foreign.name} tool belongs to another extension (${ownerOfTool(pi, foreign.name)})`);
	return (context: SiteContext) => worktreeSite(context, copies.copyIn(scope.folder, root));
}

async function worktreeSite(context: SiteContext, copy: copies.Copy): Promise<Site> {
	const { scope, findings, activities } = context;
	const { root, folder } = copy;
	await copies.reclaimCopy(folder);
	const owner = await claimFolder(folder, root, scope.isTemporary);
	const cwd = locate(copy, ".", scope.cwd);
	const closing = new AbortController();
	const oneAtATime = pLimit(1);
	const followed = new Set<string>();
	const inside = (path: string) => isWithin(copy.path, path);
	const nameOf = (path: string) => relative(copy.path, path).replaceAll(sep, "/");
	let saved: Promise<string[]> | undefined;

	async function discard(): Promise<void> {
		await copies.removeCopy(copy);
		if (!existsSync(diffFile(folder))) await remove(folder);
	}

	async function abandon(error: unknown): Promise<never> {
		await discard();
		throw new Error(`The worktree could not be made: ${messageOf(error)}`);
	}

	const listing = await copies.takeSnapshot(copy, scope.isHostFile).catch(abandon);
	const filled = copies.fillCopy(copy, listing).catch(abandon);
	// Installed dependencies can take seconds, and most reads and edits need not wait for them.
	const equipped = filled.then(async (provided) => {
		await mkdir(cwd, { recursive: true });
		await Promise.all([copyIgnored(provided, root, copy.path, closing.signal), writePythonHook(copy)]);
	});
	// Whoever needs the files gets the failure.
	equipped.catch(() => {});

	/** Makes files count as the child's work even if git ignores them. Call it before they change. */
	async function follow(names: string[]): Promise<void> {
		const provided = await filled;
		const fresh = names.filter((name) => !followed.has(name) && !name.split("/").includes(".git"));
		for (const name of fresh) followed.add(name);
		await oneAtATime(() => copies.followFiles(copy, fresh, provided));
	}

	async function resume() {
		await equipped;
		await follow(await keptPaths(folder));
		return carryOn(copy);
	}
	const resumed = existsSync(keptWorkIn(folder)) ? await resume().catch(abandon) : undefined;

	function save(): Promise<string[]> {
		saved ??= oneAtATime(async () => {
			await copies.saveChanges(copy);
			await resumed?.noteResolved();
			// The copy's repository starts with no reflog, so each push in it is the child's.
			findings.warnings.push(...(await lastPushes(copy.path).catch(() => [])));
			const paths = existsSync(keptWorkIn(folder)) ? (await keptPaths(folder)).map((name) => join(root, name)) : [];
			findings.changed = new Set(paths);
			return paths;
		});
		return saved;
	}

	function watchOutside({ targets, named, isComplete }: Effects, run: RunCall) {
		const outside = (paths: Iterable<string> = []) => [...paths].filter((path) => !inside(path));
		const effects = { targets: new Set(outside(targets)), named: outside(named), isComplete };
		if (isComplete && effects.targets.size === 0) return run();
		return observe(context, effects, run, {
			onEnd({ blames }) {
				for (const [path, blame] of blames) {
					if (blame === "spelt") findings.warnings.push({ kind: "wrote-outside-copy", paths: [path] });
					else findings.maybeChanged.add(path);
				}
			},
		});
	}

	async function settle(paths: string[], succeeded: boolean): Promise<Landing | undefined> {
		if (paths.length === 0) return undefined;
		const forbidden = paths.filter((path) => !scope.mayWrite(path));
		findings.warnings.push({ kind: "outside-writable", paths: forbidden });
		if (!succeeded) return kept(owner, { kind: "unsuccessful" });
		if (forbidden.length > 0) return kept(owner, { kind: "outside-writable" });
		const { landing, changed } = await land(owner, { activities, folder, parentCwd: scope.parentCwd });
		findings.changed = new Set(changed);
		const unread = { original: "unknown", users: "unknown", work: "unknown" } as const;
		if (landing.state === "merged") for (const path of changed) context.author.files.set(path, unread);
		return landing;
	}

	const conflicts = fileList(resumed?.conflicts ?? [], 50);
	const resolveThem = `Your earlier work conflicts with newer changes. Resolve ${conflicts}, keeping both sides' work.`;
	return {
		instructions: conflicts ? [IN_A_COPY, resolveThem] : [IN_A_COPY],
		cwd,
		toProject: replacer([copy.path], root),

		async redirection({ name, input }) {
			if (!isBuiltinName(name)) return {};
			const pathIn = ({ path }: typeof input) => locate(copy, path, scope.parentCwd);
			const provided = await filled;
			if (!["read", "write", "edit"].includes(name) || isUnder(provided, nameOf(pathIn(input)))) await equipped;
			if (isShell(name)) return shellRedirection(copy, scope);
			return { mapInput: (gated) => ({ ...gated, path: pathIn(gated) }) };
		},

		async write(path, run) {
			if (!inside(path) && isWithin(root, path)) throw new Error(`Refused: a link leads out of the copy, to ${path}.`);
			if (!inside(path)) return watchOutside({ targets: new Set([path]), isComplete: true }, run);
			await follow([nameOf(path)]);
			const outcome = await run();
			if (!outcome.isError) findings.changed.add(movePath(path, copy.path, root));
			return outcome;
		},

		async command(effects, run) {
			const provided = await filled;
			const names = [...effects.targets].filter(inside).map(nameOf);
			// What it writes among the dependencies, or over an old log of the user's, stays in the copy.
			const isNew = (name: string) => !isUnder(provided, dirname(name)) && !existsSync(join(root, name));
			await follow(names.filter((name) => provided.has(name) || isNew(name)));
			return watchOutside(effects, run);
		},

		check: (effects, run) => save().then(() => watchOutside(effects, run)),

		async diff() {
			await filled;
			if (!saved) return oneAtATime(() => copies.diffOf(copy));
			return (await saved).length > 0 ? readFile(diffFile(folder), "utf8") : "";
		},

		async close(succeeded) {
			closing.abort();
			await filled;
			await equipped.catch(() => {});
			// If saving fails the copy stays, and a resume, an apply or the next start tries again.
			return save().then(
				async (paths) => (await Promise.all([settle(paths, succeeded), discard().catch(() => {})]))[0],
				(error) => kept(owner, { kind: "error", message: messageOf(error) }),
			);
		},
	};
}
