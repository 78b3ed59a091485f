// Clears away what earlier children left on disk, as a session starts and as Pi exits.
import { existsSync } from "node:fs";
import { readdir, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { lazy } from "../../lazy.ts";
import { liveIn, ownerOf, processOf, remove } from "./storage.ts";

const loadCopy = lazy(() => import("./worktree/copy.ts"));

/** Removes what has expired, and turns each worktree that a crash left behind into kept work. */
export async function sweep(home: string, when: "start" | "exit"): Promise<void> {
	for (const name of await readdir(home)) {
		const folder = join(home, name);
		const owner = await ownerOf(folder);
		if (!owner) continue;
		const [writer, hasCopy] = [processOf(owner), existsSync(liveIn(folder))];
		// A program that embeds Pi may have another session at work in this process.
		const isOver = writer === "exited" || (when === "exit" && writer === "this" && !hasCopy);
		if ((isOver && owner.isTemporary) || Date.parse(owner.expires) < Date.now()) await remove(folder);
		else if (isOver && hasCopy) await (await loadCopy()).reclaimCopy(folder).catch(() => {});
	}
	await rmdir(home).catch(() => {});
}
