// Keeps a child's conversation in a file beside the parent's, or in memory if that has none.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type ExtensionContext, SessionManager } from "@earendil-works/pi-coding-agent";
import type { ChildReport } from "./report.ts";

/** Marks, in a fork's transcript, where the parent's conversation ends and its own begins. */
export const FORK_ENTRY = "tiller-fork";

type ParentSession = ExtensionContext["sessionManager"];

/** Global, because `/reload` evaluates this module again while an unsaved session lives on. */
const UNSAVED = Symbol.for("pi-tiller.unsaved-transcripts");

function unsavedOf(parent: ParentSession): Map<string, SessionManager> {
	const global = globalThis as { [UNSAVED]?: WeakMap<ParentSession, Map<string, SessionManager>> };
	global[UNSAVED] ??= new WeakMap();
	const transcripts = global[UNSAVED].get(parent) ?? new Map();
	global[UNSAVED].set(parent, transcripts);
	return transcripts;
}

/** Absent for an unsaved parent. It is a subfolder, so `pi --continue` does not look there. */
export function transcriptFolder(parent: ParentSession): string | undefined {
	return parent.getSessionFile() && join(parent.getSessionDir(), "subagents");
}

export function newTranscript(parent: ParentSession, id: string, cwd: string): SessionManager {
	const folder = transcriptFolder(parent);
	if (folder) return SessionManager.create(cwd, folder, { parentSession: parent.getSessionFile() });
	const transcript = SessionManager.inMemory(cwd);
	unsavedOf(parent).set(id, transcript);
	return transcript;
}

/** The transcript as that run left it. Undefined if the child never began, or the file is gone. */
export function openTranscript(parent: ParentSession, report: ChildReport, cwd?: string): SessionManager | undefined {
	const { id, transcript: path, lastEntry } = report;
	const transcript = path && existsSync(path) ? SessionManager.open(path, undefined, cwd) : unsavedOf(parent).get(id);
	if (lastEntry && transcript?.getEntry(lastEntry)) transcript.branch(lastEntry);
	return transcript;
}
