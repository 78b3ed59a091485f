// Brings kept work into the user's tree: when its child ends, or later at the user's word.
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../../errors.ts";
import type { Activities } from "../activities.ts";
import { repositoryAround } from "../git.ts";
import { shownPaths } from "../scope.ts";
import { inTurn, type Owner, ownerOf, remove } from "../storage.ts";
import type { KeptReason, Landing, WorkspaceReport } from "../types.ts";
import { reclaimCopy } from "./copy.ts";
import { keptPaths, keptWorkIn, mergeKeptWork } from "./kept-work.ts";

export interface Destination {
	activities: Activities;
	folder: string;
	owner: Owner;
	sessionCwd: string;
}

/** Conflicts that a resumed child was given and has not resolved. Their markers must never land. */
export async function unresolvedIn(folder: string): Promise<string[]> {
	return JSON.parse(await readFile(join(folder, "unresolved.json"), "utf8").catch(() => "[]"));
}

export function noteUnresolved(folder: string, paths: string[]): Promise<void> {
	return writeFile(join(folder, "unresolved.json"), JSON.stringify(paths));
}

export function kept({ isTemporary, expires }: Owner, reason: KeptReason): Landing {
	return { state: "kept", reason, expires: isTemporary ? undefined : expires };
}

export async function land({ activities, folder, owner, sessionCwd }: Destination): Promise<Landing> {
	const { root } = owner;
	const absolute = (paths: string[]) => paths.map((path) => join(root, path));
	async function merge(): Promise<Landing> {
		const unresolved = await unresolvedIn(folder);
		const span = activities.begin({ effects: { targets: absolute(await keptPaths(folder)), isComplete: true } });
		const conflicts = await (unresolved.length > 0 ? Promise.resolve(unresolved) : mergeKeptWork(folder, root)).finally(
			span.end,
		);
		if (conflicts.length > 0)
			return kept(owner, { kind: "conflict", paths: shownPaths(new Set(absolute(conflicts)), { root, sessionCwd }) });
		await remove(keptWorkIn(folder));
		return { state: "merged" };
	}
	return inTurn(folder, merge).catch((error) => kept(owner, { kind: "error", message: messageOf(error) }));
}

export async function applyLater(
	activities: Activities,
	report: WorkspaceReport & { folder: string },
	sessionCwd: string,
): Promise<WorkspaceReport> {
	const { folder } = report;
	await reclaimCopy(folder);
	const owner = await ownerOf(folder);
	if (!owner || !existsSync(keptWorkIn(folder))) {
		if (!report.isolation) throw new Error("This child worked in your own tree, so there is nothing to apply.");
		if (report.landing?.state === "merged") throw new Error("This child's work is merged already.");
		throw new Error("No work of this child is kept: it changed nothing, or its work was merged or has expired.");
	}
	const { root } = owner;
	if (root !== (await repositoryAround(sessionCwd)))
		throw new Error(`This work belongs to ${root}. Apply it from a session there.`);
	const changed = shownPaths(
		(await keptPaths(folder)).map((path) => join(root, path)),
		{ root, sessionCwd },
	);
	return { ...report, changed, landing: await land({ activities, folder, owner, sessionCwd }) };
}
