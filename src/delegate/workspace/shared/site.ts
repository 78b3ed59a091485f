// A child in the user's own tree, which it shares with its siblings, the parent and the user.
import { existsSync } from "node:fs";
import { appendFile } from "node:fs/promises";
import { basename } from "node:path";
import { shownPaths } from "../scope.ts";
import type { Site, SiteContext } from "../site.ts";
import { claimFolder, diffFile } from "../storage.ts";
import type { WorkspaceWarning } from "../types.ts";
import { type Content, contentOf, isSame, patchOf, stampOf } from "./content.ts";
import { damageToFile, damageToRepository, type FileChange, wasMoved } from "./damage.ts";
import { type Blame, blameFor, type Observation, observe } from "./observe.ts";
import { committedContents, type TreeState } from "./tree-state.ts";

/** How much is read before a command, so as to tell afterwards what it did. */
const READ_AHEAD = { files: 3000, bytes: 32 * 1024 * 1024 };

type Versions = Map<string, { stamp?: string; content: Content }>;

export async function sharedSite(context: SiteContext): Promise<Site> {
	const { scope, findings, author, activities } = context;
	const { childId } = scope.spec;
	let lastRead: Versions = new Map();

	function record({ path, users, before, after }: Omit<FileChange, "committed">, blame: Blame = "spelt"): void {
		author.files.set(path, { original: before, users, ...author.files.get(path), work: after, stamp: stampOf(path) });
		if (blame === "spelt") findings.inferred.delete(path);
		else if (!findings.changed.has(path)) findings.inferred.add(path);
		findings.changed.add(path);
		if (!isSame(after, author.files.get(path)?.users ?? "unknown")) return;
		// It has put the user's version back.
		findings.warnings = findings.warnings.filter((it) => it.kind !== "undid-user" || !it.paths.includes(path));
	}

	function warn(warnings: WorkspaceWarning[], blame: Blame): void {
		for (const warning of warnings) {
			if (blame !== "unsure") findings.warnings.push(blame === "inferred" ? { ...warning, isInferred: true } : warning);
			else if (warning.kind !== "overlap") findings.doubts.push(warning);
		}
	}

	function readAhead({ stamps }: TreeState, first: Set<string>): Versions {
		const versions: Versions = new Map();
		let bytes = 0;
		for (const path of [...first, ...stamps.keys()].slice(0, READ_AHEAD.files)) {
			const [stamp, known] = [stamps.get(path), lastRead.get(path)];
			const version = known && known.stamp === stamp ? known : { stamp, content: contentOf(path) };
			bytes += version.content.length;
			if (bytes > READ_AHEAD.bytes) break;
			versions.set(path, version);
		}
		lastRead = versions;
		return versions;
	}

	/** Judges again each file that only siblings wrote during the command, if it changed since. */
	function addOverwritten(seen: Observation, versions: Versions): void {
		const { others } = seen;
		const rivals = others.filter(({ isComplete }) => !isComplete);
		for (const path of others.flatMap(({ childId, targets }) => (childId ? [...targets] : []))) {
			if (others.some(({ childId, targets }) => !childId && targets.has(path))) continue;
			const works = [...author.siblings].flatMap(({ files }) => files.get(path) ?? []);
			const latest = works.at(-1);
			if (!latest || otherWriterOf(path) || works.some(({ stamp }) => stamp === stampOf(path))) continue;
			const blame = blameFor(path, { ...seen, others: rivals });
			if (blame) seen.blames.set(path, blame);
			versions.set(path, { stamp: latest.stamp, content: latest.work });
		}
	}

	/** Leaves out a file that was only touched. */
	async function changesIn(seen: Observation, versions: Versions): Promise<(FileChange & { blame: Blame })[]> {
		const heads = new Map([...seen.after.heads, ...seen.before.heads]);
		const commits = await committedContents([...seen.blames.keys()], heads);
		return [...seen.blames].flatMap(([path, blame]) => {
			const committed = commits.get(path) ?? (heads.size > 0 ? "unknown" : "absent");
			const version = versions.get(path);
			const before = version?.content ?? (seen.before.stamps.has(path) ? "unknown" : committed);
			const after = contentOf(path);
			const keptItsMode = version?.stamp && version.stamp.split(" ")[0] === stampOf(path)?.split(" ")[0];
			if (keptItsMode && isSame(before, after)) return [];
			return { path, blame, committed, users: author.usersVersion(path, version?.stamp) ?? before, before, after };
		});
	}

	async function judge(seen: Observation, versions: Versions): Promise<void> {
		addOverwritten(seen, versions);
		const changes = await changesIn(seen, versions);
		for (const change of changes) {
			const { path, blame } = change;
			const damage = damageToFile(change, author, seen);
			if (damage.length > 0 && !wasMoved(change, changes)) warn(damage, blame);
			if (blame === "unsure") {
				findings.maybeChanged.add(path);
				continue;
			}
			if (!scope.mayWrite(path)) warn([{ kind: "outside-writable", paths: [path] }], blame);
			record(change, blame);
		}
		if (seen.command.isComplete) return;
		const wasAlone = seen.userActiveUntil === undefined && seen.others.every(({ isComplete }) => isComplete);
		warn(await damageToRepository(seen), wasAlone ? "inferred" : "unsure");
	}

	/** The other child whose call is writing the file just now. */
	function otherWriterOf(path: string): string | undefined {
		const writers = activities.inProgress().filter((it) => "effects" in it && it.effects.targets.has(path));
		return writers.find((writer) => writer.childId !== childId)?.childId;
	}

	async function diff(): Promise<string> {
		const names = shownPaths(author.files.keys(), scope.parentCwd);
		return [...author.files.values()]
			.map(({ original, work }, at) => patchOf(names[at] ?? "", original, work))
			.join("");
	}

	return {
		instructions: [],
		toProject: (text) => text,
		cwd: scope.cwd,
		redirection: async ({ input }) =>
			"command" in input && scope.spec.cwd ? { spawnHook: (spawn) => ({ ...spawn, cwd: scope.cwd }) } : {},
		diff,

		async write(path, run, tool) {
			const sibling = [...author.siblings].find(({ files }) => files.has(path))?.spec.childId ?? otherWriterOf(path);
			if (sibling && tool === "write") {
				throw new Error(
					`Refused: your sibling ${sibling} has changed ${path}, and a write would erase its work. Read the file, then use edit.`,
				);
			}
			const span = activities.begin({ childId, effects: { targets: new Set([path]), isComplete: true } });
			const [before, stamp] = [contentOf(path), stampOf(path)];
			const outcome = await run().finally(span.end);
			if (stampOf(path) === stamp) return outcome;
			// A call that failed may have written first, or the user may have while a gate asked.
			if (outcome.isError) findings.maybeChanged.add(path);
			else record({ path, users: author.usersVersion(path, stamp) ?? before, before, after: contentOf(path) });
			if (sibling && !outcome.isError) findings.warnings.push({ kind: "overlap", sibling, paths: [path] });
			return outcome;
		},

		command(effects, run) {
			const repository = [...effects.targets].find((path) => basename(path) === ".git" && existsSync(path));
			if (repository)
				throw new Error(`Refused: ${repository} holds the user's history, and a subagent may not change it.`);
			if (effects.detaches) findings.untracked = "a command left a process running";
			let versions: Versions = new Map();
			return observe(context, effects, run, {
				onStart(before) {
					versions = new Map(readAhead(before, effects.targets));
				},
				onEnd: (seen) => judge(seen, versions),
			});
		},

		check(effects, run) {
			return run().finally(activities.begin({ childId, effects }).end);
		},

		async close() {
			if (author.files.size === 0) return undefined;
			await claimFolder(scope.folder, scope.parentCwd, scope.isTemporary);
			await appendFile(diffFile(scope.folder), await diff());
			return undefined;
		},
	};
}
