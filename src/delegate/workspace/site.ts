// A site is where a child's calls take effect: the user's own tree, or a copy of it.
import type { AgentToolCallOutcome } from "@earendil-works/pi-agent-core";
import type { Redirection } from "../../host/builtin-tools.ts";
import type { Activities } from "./activities.ts";
import type { Effects } from "./effects.ts";
import type { Scope } from "./scope.ts";
import type { Author } from "./siblings.ts";
import type { Landing, ToolCall, WorkspaceWarning } from "./types.ts";

export type RunCall = () => Promise<AgentToolCallOutcome>;

/** What has been found out about a child. Paths are absolute until they are reported. */
interface Findings {
	changed: Set<string>;
	/** Those of them that no call spelt out. */
	inferred: Set<string>;
	maybeChanged: Set<string>;
	discarded?: string[];
	untracked?: string;
	warnings: WorkspaceWarning[];
	doubts: WorkspaceWarning[];
}

export function noFindings(): Findings {
	return { changed: new Set(), inferred: new Set(), maybeChanged: new Set(), warnings: [], doubts: [] };
}

export interface SiteContext {
	scope: Scope;
	activities: Activities;
	author: Author;
	findings: Findings;
}

export interface Site {
	instructions: string[];
	/** Where the child's commands start. */
	cwd: string;
	/** Puts the project's paths back into a text that names the site's. */
	toProject(text: string): string;
	/** How a call differs below the gates. Waits until the files that it needs are there. */
	redirection(call: ToolCall): Promise<Redirection>;
	/** Runs a `write` or an `edit`. */
	write(path: string, run: RunCall, tool: string): ReturnType<RunCall>;
	/** Runs any other call that may change files. */
	command(effects: Effects, run: RunCall): ReturnType<RunCall>;
	check(effects: Effects, run: RunCall): ReturnType<RunCall>;
	diff(): Promise<string>;
	close(succeeded: boolean): Promise<Landing | undefined>;
}
