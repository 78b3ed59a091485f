// Reads the exit code and the output from a result of Pi's bash tool.
import type { AgentToolCallOutcome } from "@earendil-works/pi-agent-core";
import { contentText } from "@earendil-works/pi-ai";

/** The exit code is absent if the command was blocked, did not finish, or failed in other words. */
export function readBashResult({ result, isError }: AgentToolCallOutcome): { exitCode?: number; output: string } {
	const structured = (result.structuredContent ?? {}) as { exit_code?: number; output?: string };
	const output = (structured.output ?? contentText(result.content)).trimEnd();
	// An extension that rewrites the result leaves only the error flag and Pi's closing sentence.
	const stated = /exited with code (\d+)$/.exec(output.slice(-80))?.[1];
	return { exitCode: structured.exit_code ?? (isError ? (stated ? Number(stated) : undefined) : 0), output };
}
