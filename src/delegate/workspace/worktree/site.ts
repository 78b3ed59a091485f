// A child in a copy of the user's tree. The snapshot is taken before its first request, and the
// files are written while that request is in flight.
import { existsSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { dirname, join, relative, resolve, sep } from "node:path";
import pLimit from "p-limit";
import { messageOf } from "../../../errors.ts";
import { isBuiltinName, isShell } from "../../../host/tools.ts";
import { isWithin } from "../../../paths.ts";
import type { Effects } from "../effects.ts";
import { isUnder } from "../scope.ts";
import { observe } from "../shared/observe.ts";
import { lastPushes } from "../shared/refs.ts";
import type { RunCall, Site, SiteContext } from "../site.ts";
import { claimFolder, diffFile, keptWorkIn, remove } from "../storage.ts";
import type { Landing } from "../types.ts";
import { fileList } from "../wording.ts";
import * as copies from "./copy.ts";
import { copyIgnored, ignoredPaths, isCache } from "./ignored-files.ts";
import { carryOn, kept, land } from "./landing.ts";
import { keptPaths, keptPathsChangedIn } from "./merge.ts";
import { locate, shellRedirection, writePythonHook } from "./redirection.ts";
import { movePath, replacer } from "./relocate.ts";

const IN_A_COPY =
	"You work in a private copy of the project, with its uncommitted changes. Paths into the project, " +
	"absolute ones too, mean the copy: in a command, the project's path is replaced even inside a pattern, " +
	"and in a file that you run it is not, so use relative paths there. Your changes are merged into the user's tree if you succeed.";

export async function worktreeSite(context: SiteContext, root: string): Promise<Site> {
	const { scope, findings, activities } = context;
	const { folder } = scope;
	const copy = copies.copyIn(folder, root);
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
	const hasKeptWork = existsSync(keptWorkIn(folder));
	const filled = copies
		.fillCopy(copy, listing)
		.then((provided) => (hasKeptWork ? provided : copies.markWhole(copy, provided)))
		.catch(abandon);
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
		const carried = await carryOn(copy);
		await copies.markWhole(copy, await filled);
		return carried;
	}
	const resumed = hasKeptWork ? await resume().catch(abandon) : undefined;

	function save(): Promise<string[]> {
		saved ??= oneAtATime(async () => {
			await resumed?.noteResolved();
			await copies.saveChanges(copy);
			// The copy's repository starts with no reflog, so each push in it is the child's.
			findings.warnings.push(...(await lastPushes(copy.path).catch(() => [])));
			const paths = existsSync(keptWorkIn(folder)) ? (await keptPaths(folder)).map((name) => join(root, name)) : [];
			findings.changed = new Set(paths);
			findings.discarded = await ignoredOutput(paths).catch(() => []);
			return paths;
		});
		return saved;
	}

	/** The ignored files and folders that the copy did not start with, and that hold no saved work. */
	async function ignoredOutput(savedPaths: string[]): Promise<string[]> {
		const given = [...(await filled)].map((name) => join(root, name));
		const ignored = (await ignoredPaths(copy.path)).filter((name) => !isCache(name)).map((name) => resolve(root, name));
		const known = [...given, ...savedPaths];
		return ignored.filter((path) => !known.some((other) => isWithin(path, other) || isWithin(other, path)));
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

		async check(effects, run) {
			const hasWork = (await save()).length > 0;
			const outcome = await watchOutside(effects, run);
			// A formatter in the check would otherwise pass a text that is not the one merged.
			const altered = hasWork ? await keptPathsChangedIn(folder, copy.path) : [];
			findings.warnings.push({ kind: "changed-by-check", paths: altered.map((name) => join(root, name)) });
			return outcome;
		},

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
