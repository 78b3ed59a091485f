// Everything that is settled about a child before it starts, and what it is given to work with.
import type { ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import type { ModelRef } from "../../config/model-ref.ts";
import type { Agent } from "../agents/agents.ts";
import type { Parent } from "../parent.ts";
import type { ParentTools } from "../parent-tools.ts";
import type { Workspace } from "../workspace/types.ts";
import type { Fork } from "./fork.ts";
import type { ChildReport, Emit } from "./report.ts";

export type ChildSpec = Readonly<{
	id: string;
	/** The whole task, with a chain's `{previous}` filled in. */
	task: string;
	agent: Agent;
	/** In fallback order. */
	models: ModelRef[];
	/** Called when its turn comes, so that a worktree copies the tree as it is then. */
	openWorkspace(): Promise<Workspace>;
	context?: "fork";
	/** What a new fork begins with. */
	fork?: Fork;
	verify?: string;
	/** In seconds. */
	timeout?: number;
	/** The run that this one continues. */
	resumes?: ChildReport;
}>;

/** What the session lends to its children. */
export interface Surroundings {
	parent: Parent;
	/** That of the call which started the child. */
	ctx: ExtensionToolContext;
	tools: ParentTools;
}

/** A child at work. */
export interface Run extends Readonly<Surroundings> {
	readonly spec: ChildSpec;
	readonly workspace: Workspace;
	/** Fires when the child is stopped or fails. Its reason is a sentence. */
	readonly signal: AbortSignal;
	emit: Emit;
	inBackground(): boolean;
	/** Ends the conversation at once, as a failure. */
	fail(reason: string): void;
}
