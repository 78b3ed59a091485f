import type { Usage } from "@earendil-works/pi-ai";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { oneLine } from "../../ui/say.ts";
import { SUBAGENT_TOOL } from "../parent.ts";
import type { Task } from "../request.ts";

export type Outcome = "queued" | "running" | "done" | "failed" | "refused" | "aborted" | "skipped";

export const ABORTED = { outcome: "aborted", reason: "the user aborted" } as const;

export interface Check {
	command: string;
	/** Absent when the command was blocked or did not finish. */
	exitCode?: number;
	output: string;
}

/** What is known of one child. It is stored in the parent's session, as the details of the tool result. */
export interface ChildReport {
	id: string;
	agent: string;
	task: string;
	writable?: string[];
	outcome: Outcome;
	/** Why the outcome is not `done`. */
	reason?: string;
	/** The `provider/model:thinking` that is answering, or answered last. */
	model?: string;
	/** What it is doing just now. */
	action?: string;
	/** Fallbacks, clamped levels, missing tools and repairs. */
	notes: string[];
	changed: string[];
	/** Changed while its command and a sibling's both ran. */
	maybeChanged: string[];
	/** Changed by its commands, outside `writable`. */
	outside: string[];
	movedHead?: string;
	check?: Check;
	/** By `provider/model`. */
	usage: Record<string, Usage>;
	seconds: number;
	transcript?: string;
	/** Where in the transcript it ended. Forks of the parent share the file, and each resumes from its own place. */
	lastEntry?: string;
	answer: string;
}

export interface SubagentDetails {
	children: ChildReport[];
}

export function childrenIn(entries: SessionEntry[]): ChildReport[] {
	return entries.flatMap((entry) => {
		if (entry.type !== "message" || entry.message.role !== "toolResult" || entry.message.toolName !== SUBAGENT_TOOL)
			return [];
		return (entry.message.details as Partial<SubagentDetails> | undefined)?.children ?? [];
	});
}

export function queuedReport({ agent = "", resume, task }: Task): ChildReport {
	const name = oneLine(agent || (resume ?? ""), 64);
	return {
		id: resume || `${name}-${Math.random().toString(36).slice(2, 8)}`,
		agent: name,
		task: oneLine(task, 400),
		outcome: "queued",
		notes: [],
		changed: [],
		maybeChanged: [],
		outside: [],
		usage: {},
		seconds: 0,
		answer: "",
	};
}
