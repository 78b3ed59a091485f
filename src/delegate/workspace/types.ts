// The contract between a child and the files that it works on. Everything in a `WorkspaceReport` is
// plain JSON and is stored in the parent's session.
import type { AgentToolCallOutcome } from "@earendil-works/pi-agent-core";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

export type ToolInput = Record<string, unknown>;

export interface WorkspaceSpec {
	childId: string;
	/** Equal for children that were asked for side by side. Absent for the steps of a chain. */
	batch?: string;
	isolation?: "worktree";
	/** As the call gave it: a folder in the project, relative to the parent's. */
	cwd?: string;
	/** As the call gave them, relative to the child's folder. Absent means anywhere. */
	writable?: string[];
	/** The last report of the child that this run resumes. */
	earlier?: WorkspaceReport;
	/** Whether the user is free to work beside the child just now. */
	inBackground(): boolean;
}

/** Paths are relative to the parent's folder, or absolute when they lie outside it. */
export type WorkspaceWarning = Damage & {
	/** It happened during a command that does not spell it out, so it may be the user's doing. */
	isInferred?: true;
};

type Damage =
	| { kind: "outside-writable"; paths: string[] }
	| { kind: "undid-user" | "unstaged"; paths: string[] }
	| { kind: "undid-sibling" | "overlap"; sibling: string; paths: string[] }
	/** `ref` is `HEAD`, `stash` or a full ref name. An absent end means that it did not exist. */
	| { kind: "moved-ref"; ref: string; from?: string; to?: string }
	/** `branch` is a remote's, as in `origin/main`. */
	| { kind: "pushed"; branch: string }
	| { kind: "removed-repository" }
	| { kind: "wrote-outside-copy" | "changed-by-check"; paths: string[] }
	| { kind: "tool-outside-copy"; tool: string };

export type KeptReason =
	| { kind: "unsuccessful" | "outside-writable" }
	| { kind: "conflict"; paths: string[] }
	| { kind: "error"; message: string };

/** What became of the changes made in a worktree. Without `expires`, they last until Pi exits. */
export type Landing = { state: "merged" } | { state: "kept"; reason: KeptReason; expires?: string };

export interface WorkspaceReport {
	changed: string[];
	/** Those of them that no command spells out. A save from another program would look the same. */
	inferred?: string[];
	/** Changed in the user's tree while one of its commands ran, with nothing to tell by whom. */
	maybeChanged: string[];
	/** Files and folders that it made in a worktree, and that went with the copy since git ignores them. */
	discarded?: string[];
	/** Why `changed` may be incomplete. With this or `maybeChanged`, never say "none". */
	untracked?: string;
	warnings: WorkspaceWarning[];
	/** What would be warnings, had nobody else been at work at the same time. */
	doubts?: WorkspaceWarning[];
	isolation?: "worktree";
	/** Absent in the shared tree, while the child runs, and when it changed nothing. */
	landing?: Landing;
	/** The name of the folder that holds its diff and its kept work. */
	folder?: string;
}

export interface ToolCall {
	name: string;
	input: ToolInput;
	/** The tool's own `readOnlyHint`. Pi's readers need none. */
	readOnly?: boolean;
}

/** Makes the call through the parent's `executeTool`, with this input in place of the child's. */
export type Execute = (input: ToolInput) => Promise<AgentToolCallOutcome>;

/** One run of one child. */
export interface Workspace {
	/** The `cwd` of the child's session. Always a folder of the user's project, never of a copy. */
	cwd: string;
	/** What the child must be told: its git rules, its writable paths, that it works in a copy. */
	instructions: string;
	/** Where an absolute path of the project is for this child. Waits for its worktree. */
	locate(path: string): Promise<string>;
	/** Runs one of the child's tool calls. Throws a refusal that is worded for the child. */
	run(call: ToolCall, execute: Execute): Promise<AgentToolCallOutcome>;
	/** Runs `verify`, a bash call, after the child's last call. What it writes is not the child's. */
	check(input: ToolInput, execute: Execute): Promise<AgentToolCallOutcome>;
	/** What is known so far. Store it once at the start, so that work is found after a crash. */
	report(): WorkspaceReport;
	/**
	 * Ends the run; call it on every path. A worktree's changes are merged if `succeeded` (the child
	 * and its check) and kept otherwise. A `kept` landing means that the task is not done.
	 * Never rejects.
	 */
	close(succeeded: boolean): Promise<WorkspaceReport>;
}

export interface Workspaces {
	/** Loads ahead of need what a child's first request would wait for. */
	prepare(): Promise<unknown>;
	/**
	 * Throws why the spec is refused, and changes nothing. Call the result when the child's turn
	 * comes: a worktree is a copy of the tree at that moment, and is filled in the background.
	 */
	admit(spec: WorkspaceSpec, ctx: ExtensionContext): Promise<() => Promise<Workspace>>;
	/** A running or finished child's changes as a unified diff. Throws if it has expired. */
	diff(report: WorkspaceReport): Promise<string>;
	/**
	 * Merges the kept work of a child that is not running, and returns the report to store in place
	 * of this one. Its landing says whether that worked. Throws if no work is kept.
	 */
	apply(report: WorkspaceReport, ctx: ExtensionContext): Promise<WorkspaceReport>;
}
