// A child in a copy of the user's tree. The snapshot is taken before its first request, and the files
// are written while that request is in flight. Its calls are moved into the copy below the gates.
import { existsSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import pLimit from "p-limit";
import { messageOf } from "../../../errors.ts";
import { isBuiltinName, isPiTool, type Redirection } from "../../../host/builtin-tools.ts";
import { isWithin, realPathOf, resolveToolPath } from "../../../host/paths.ts";
import type { CallEffects } from "../effects.ts";
import { git } from "../git.ts";
import type { Scope } from "../scope.ts";
import { stampOf } from "../shared/content.ts";
import { type Observation, observe } from "../shared/observe.ts";
import type { ChildContext, RunCall, Site } from "../site.ts";
import { claimFolder, diffFile, remove } from "../storage.ts";
import type { Landing, ToolCall } from "../types.ts";
import { fileList } from "../wording.ts";
import {
	type Copy,
	copyIn,
	fillCopy,
	followFiles,
	reclaimCopy,
	removeCopy,
	saveChanges,
	takeSnapshot,
	treesOf,
} from "./copy.ts";
import { environmentIn, prepareEnvironment } from "./environment.ts";
import { copyIgnored, isUnder } from "./ignored-files.ts";
import { diffBetween, keptPaths, keptWorkIn, mergeKeptWork } from "./kept-work.ts";
import { kept, land, noteUnresolved, unresolvedIn } from "./landing.ts";
import { movePath, replacer, shellSpellings } from "./relocate.ts";
import { storeAt } from "./store.ts";

export { applyLater } from "./landing.ts";

/** The first with `merge-tree --write-tree`. */
const OLDEST_GIT = "2.38";

export async function refuseUnfit(pi: ExtensionAPI, { isRepository, root }: Scope): Promise<void> {
	const refuse = (reason: string) => new Error(`A worktree cannot be made, because ${reason}.`);
	const version = /\d+\.\d+/.exec(await git({ cwd: root }, ["--version"]).catch(() => ""))?.[0];
	if (!version || version.localeCompare(OLDEST_GIT, "en", { numeric: true }) < 0) {
		throw refuse(`it needs git ${OLDEST_GIT} or newer, and ${version ? `this is ${version}` : "git was not found"}`);
	}
	if (!isRepository) throw refuse(`${root} is not in a git repository`);
	const foreign = pi.getAllTools().find(({ name }) => isBuiltinName(name) && !isPiTool(pi, name));
	if (foreign) throw refuse(`the ${foreign.name} tool belongs to another extension (${foreign.sourceInfo.path})`);
}

const IN_A_COPY =
	"You work in a private copy of the project, with its uncommitted changes. Paths into the project, " +
	"absolute ones too, mean the copy. Your changes are merged into the user's tree if you succeed.";

function locateIn({ root, path: top }: Copy, path: string): string {
	if (isWithin(top, path)) return path;
	const inProject = [path, realPathOf(path)].find((spelling) => isWithin(root, spelling));
	return inProject ? movePath(inProject, root, top) : path;
}

function redirectionInto(copy: Copy, scope: Scope, { name }: ToolCall): Redirection {
	if (name !== "bash" && name !== "powershell") {
		const locate = (path: unknown) => locateIn(copy, resolveToolPath(String(path || "."), scope.sessionCwd));
		return isBuiltinName(name) ? { mapInput: (input) => ({ ...input, path: locate(input.path) }) } : {};
	}
	const spelt = movePath(copy.root, realPathOf(scope.sessionCwd), scope.sessionCwd);
	const toCopy = replacer([copy.root, spelt].flatMap(shellSpellings), copy.path.replaceAll("\\", "/"));
	return {
		cwd: locateIn(copy, scope.cwd),
		spawnHook: (spawn) => ({ ...spawn, env: environmentIn(copy, spawn.env) }),
		mapInput(input) {
			const command = toCopy(String(input.command));
			const needsQuoting = /[^\p{L}\p{N}_./\\:@+-]/u.test(copy.path);
			if (needsQuoting && command !== input.command)
				throw new Error("Refused: name the project's files by relative paths.");
			return { ...input, command };
		},
	};
}

export async function worktreeSite(context: ChildContext): Promise<Site> {
	const { scope, findings } = context;
	const { root, folder } = scope;
	const copy = copyIn(folder, root);
	await reclaimCopy(folder);
	const isResuming = existsSync(keptWorkIn(folder));
	const owner = await claimFolder(folder, root, scope.isTemporary);
	const closing = new AbortController();
	const oneAtATime = pLimit(1);
	const followed = new Set<string>();
	const inside = (path: string) => isWithin(copy.path, path);
	const nameOf = (path: string) => relative(copy.path, path).replaceAll(sep, "/");
	let saved: Promise<string[]> | undefined;

	async function discard(): Promise<void> {
		await removeCopy(copy);
		if (!existsSync(diffFile(folder))) await remove(folder);
	}
	async function abandon(error: unknown): Promise<never> {
		await discard();
		throw new Error(`The worktree could not be made: ${messageOf(error)}`);
	}

	const listing = await takeSnapshot(copy, scope.isHostFile).catch(abandon);
	const filled = fillCopy(copy, listing).then((paths) => new Set(paths), abandon);
	// Installed dependencies can take seconds, and most reads and edits need not wait for them.
	const equipped = filled.then(async (provided) => {
		await Promise.all([
			copyIgnored([...provided], root, copy.path, closing.signal),
			prepareEnvironment(copy),
			mkdir(locateIn(copy, scope.cwd), { recursive: true }),
		]);
	});
	// Whoever needs the files gets the failure.
	equipped.catch(() => {});

	async function locate(path: string): Promise<string> {
		const located = locateIn(copy, path);
		if (inside(located) && isUnder(await filled, nameOf(located))) await equipped;
		return located;
	}

	/** Makes files count as the child's work although git ignores them. */
	async function follow(names: string[]): Promise<void> {
		const provided = await filled;
		const fresh = names.filter((name) => !followed.has(name) && !name.split("/").includes(".git"));
		for (const name of fresh) followed.add(name);
		await oneAtATime(() =>
			followFiles(
				copy,
				fresh,
				fresh.filter((name) => isUnder(provided, name)),
			),
		);
	}

	/** Puts earlier work into the copy, and returns each conflicting file with its stamp. */
	async function carryOn(): Promise<Map<string, string | undefined>> {
		await equipped;
		await follow(await keptPaths(folder));
		const conflicts = [
			...(await unresolvedIn(folder)),
			...(await mergeKeptWork(folder, copy.path, { markConflicts: true })),
		];
		return new Map(conflicts.map((name) => [name, stampOf(join(copy.path, name))]));
	}
	const conflicts = isResuming ? await carryOn().catch(abandon) : new Map<string, undefined>();
	if (isResuming) await noteUnresolved(folder, [...conflicts.keys()]);

	async function isUnresolved([name, stamp]: [string, string | undefined]): Promise<boolean> {
		const path = join(copy.path, name);
		if (stamp && stampOf(path) === stamp) return true;
		return /^(<{7} work|>{7} project)\b/m.test(await readFile(path, "latin1").catch(() => ""));
	}

	function save(): Promise<string[]> {
		saved ??= oneAtATime(async () => {
			const open = await Promise.all([...conflicts].map(isUnresolved));
			const paths = (await saveChanges(copy)).map((name) => join(root, name));
			await noteUnresolved(
				folder,
				[...conflicts.keys()].filter((_, at) => open[at]),
			);
			findings.changed = new Set(paths);
			return paths;
		});
		return saved;
	}

	function watchUsersTree(effects: CallEffects, run: RunCall) {
		const targets = effects.targets.filter((path) => !inside(path));
		if (effects.isComplete && targets.length === 0) return run();
		const onEnd = ({ mine, unsure }: Observation) => {
			findings.warnings.push({ kind: "wrote-outside-copy", paths: mine });
			for (const path of unsure) findings.maybeChanged.add(path);
		};
		const observer = { announced: { targets, isComplete: true }, isUserPresent: () => true, onEnd };
		return observe(
			context,
			{ ...effects, targets, named: effects.named.filter((path) => !inside(path)) },
			observer,
			run,
		);
	}

	async function settle(paths: string[], succeeded: boolean): Promise<Landing | undefined> {
		if (paths.length === 0) return undefined;
		const outside = paths.filter((path) => !scope.mayWrite(path));
		findings.warnings.push({ kind: "outside-writable", paths: outside });
		if (!succeeded || outside.length > 0) return kept(owner, { kind: succeeded ? "outside-writable" : "unsuccessful" });
		const landing = await land({ activities: context.activities, folder, owner, sessionCwd: scope.sessionCwd });
		const unread = { original: "unknown", users: "unknown", work: "unknown" } as const;
		if (landing.state === "merged") for (const path of paths) context.author.files.set(path, unread);
		return landing;
	}

	const resolveThem = `Your earlier work conflicts with newer changes. Resolve ${fileList([...conflicts.keys()], 50)}, and keep what both sides did.`;
	return {
		instructions: conflicts.size > 0 ? [IN_A_COPY, resolveThem] : [IN_A_COPY],
		toProject: replacer([copy.path], root),

		locate,

		async redirection(call) {
			const isOneFile = ["read", "write", "edit"].includes(call.name);
			await (isOneFile ? locate(resolveToolPath(String(call.input.path), scope.sessionCwd)) : equipped);
			return redirectionInto(copy, scope, call);
		},

		async write(_tool, path, run) {
			if (inside(path)) await follow([nameOf(path)]);
			else if (isWithin(root, path)) throw new Error(`Refused: a link leads out of the copy, to ${path}.`);
			const outcome = await run();
			if (outcome.isError) return outcome;
			if (inside(path)) findings.changed.add(movePath(path, copy.path, root));
			else findings.warnings.push({ kind: "wrote-outside-copy", paths: [path] });
			return outcome;
		},

		async command(effects, run) {
			const provided = await filled;
			// A file that `.worktreeinclude` names is followed, and a dependency is not.
			await follow(
				effects.targets
					.filter(inside)
					.map(nameOf)
					.filter((name) => provided.has(name) && stampOf(join(copy.path, name))),
			);
			return watchUsersTree(effects, run);
		},

		async check(effects, run) {
			await save();
			return watchUsersTree(effects, run);
		},

		async diff() {
			await filled;
			if (!saved) return diffBetween(storeAt(copy.gitDir), await oneAtATime(() => treesOf(copy)));
			return (await saved).length > 0 ? readFile(diffFile(folder), "utf8") : "";
		},

		async close(succeeded) {
			closing.abort();
			await filled;
			await equipped.catch(() => {});
			// If saving fails the copy stays, and a resume, an apply or the next start tries again.
			return save().then(
				(paths) => settle(paths, succeeded).finally(() => discard().catch(() => {})),
				(error) => kept(owner, { kind: "error", message: messageOf(error) }),
			);
		},
	};
}
