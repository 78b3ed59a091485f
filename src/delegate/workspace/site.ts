// What differs between working in the user's own tree and working in a copy of it.
import type { AgentToolCallOutcome } from "@earendil-works/pi-agent-core";
import type { Redirection } from "../../host/builtin-tools.ts";
import type { CallEffects } from "./effects.ts";
import type { Findings } from "./findings.ts";
import type { Scope, WorkspaceHost } from "./scope.ts";
import type { Author, Authors } from "./siblings.ts";
import type { Landing, ToolCall } from "./types.ts";

export type RunCall = () => Promise<AgentToolCallOutcome>;

/** What a site is given to work with. */
export interface ChildContext extends WorkspaceHost {
	scope: Scope;
	findings: Findings;
	author: Author;
	authors: Authors;
}

export interface Site {
	instructions: string[];
	/** Where a path of the project is found. Waits until the files are there. */
	locate(path: string): Promise<string>;
	/** Puts the project's paths back into a text that names the site's. */
	toProject(text: string): string;
	/** How a call of one of Pi's tools differs below the gates. Waits until it can run. */
	redirection(call: ToolCall): Promise<Redirection>;
	/** Runs a `write` or an `edit` of a file that has been located. */
	write(tool: string, path: string, run: RunCall): Promise<AgentToolCallOutcome>;
	/** Runs any other call that may change files. */
	command(effects: CallEffects, run: RunCall): Promise<AgentToolCallOutcome>;
	check(effects: CallEffects, run: RunCall): Promise<AgentToolCallOutcome>;
	diff(): Promise<string>;
	close(succeeded: boolean): Promise<Landing | undefined>;
}
