import type { ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import type { ModelRef } from "../config/model-ref.ts";
import type { Agent } from "./agents/agents.ts";
import type { ChildReport } from "./child/report.ts";
import type { ChildRuntime } from "./child/runtime.ts";
import type { Parent } from "./parent.ts";
import type { ParentTools } from "./parent-tools.ts";
import type { Task } from "./request.ts";
import type { Ledger } from "./workspace/ledger.ts";

/** What all children of one session share. */
export interface Crew {
	parent: Parent;
	runtime: ChildRuntime;
	tools: ParentTools;
	ledger: Ledger;
}

/** One task that has been admitted. */
export interface Job extends Crew {
	ctx: ExtensionToolContext;
	signal: AbortSignal;
	task: Task;
	agent: Agent;
	models: ModelRef[];
	/** Real, absolute paths. Absent means anywhere. */
	writable?: string[];
	/** The child that this one continues. */
	resumes?: ChildReport;
	/** Filled in as the child works. */
	report: ChildReport;
	/** Shows the report as it now is. */
	show(): void;
}
