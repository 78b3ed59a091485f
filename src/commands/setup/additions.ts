// What setup may add to the agents folder: three starter agents, and a link to Claude Code's.
import { lstatSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Agent } from "../../delegate/agents/agents.ts";
import { type AgentFile, agentFilesIn, userAgentFolder } from "../../delegate/agents/folders.ts";
import { realPathOf } from "../../paths.ts";

const STARTERS = {
	scout: {
		description: "Finds code and facts, and changes nothing",
		model: "routine",
		tools: "read, grep, find, ls",
		prompt:
			"Find what the task asks about. Report each finding with its file and line, and say what you looked for and did not find.",
	},
	worker: {
		description: "Makes a well-defined change and tests it",
		model: "routine",
		tools: "read, bash, edit, write",
		prompt:
			"Make the change that the task describes and no other. Run the checks that bear on it. Report what you changed, what you ran and what it printed, and what is left undone.",
	},
	reviewer: {
		description: "Reviews a change for faults, without editing",
		model: "complex",
		tools: "read, bash",
		prompt:
			"Review the change against its goal, and change no file. Report each fault with its file, line and consequence, worst first. If you find none, say what you checked.",
	},
};

export type StarterName = keyof typeof STARTERS;

export function claudeFolder(): string {
	return join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "agents");
}

/** Claude Code's agent files that the link would add to `known`. */
export function unlinkedClaudeFiles(known: AgentFile[]): AgentFile[] {
	if (isTaken(linkPath())) return [];
	const reachable = new Set(known.map(({ path }) => realPathOf(path)));
	return agentFilesIn(claudeFolder(), "user")
		.filter(({ path }) => !reachable.has(realPathOf(path)))
		.map((file) => ({ ...file, isNested: true }));
}

/** The starters that would replace or shadow nothing. */
export function missingStarters(agents: Agent[]): StarterName[] {
	// Where one folder serves both, Claude Code would load the starters and not know their models.
	if (realPathOf(userAgentFolder()) === realPathOf(claudeFolder())) return [];
	const names = new Set(agents.map(({ name }) => name.toLowerCase()));
	return (Object.keys(STARTERS) as StarterName[]).filter((name) => !names.has(name) && !isTaken(starterPath(name)));
}

export function addAgents(starters: StarterName[], linksClaude: boolean): void {
	if (starters.length > 0 || linksClaude) mkdirSync(realPathOf(userAgentFolder()), { recursive: true });
	// Windows lets anyone make a junction, and other systems ignore the type.
	if (linksClaude) symlinkSync(claudeFolder(), linkPath(), "junction");
	for (const name of starters) {
		const { prompt, ...fields } = STARTERS[name];
		const lines = Object.entries({ name, ...fields }).map(([key, value]) => `${key}: ${value}`);
		writeFileSync(starterPath(name), ["---", ...lines, "---", "", prompt, ""].join("\n"), { flag: "wx" });
	}
}

const linkPath = () => join(userAgentFolder(), "claude-code");
const starterPath = (name: string) => join(userAgentFolder(), `${name}.md`);
const isTaken = (path: string) => lstatSync(path, { throwIfNoEntry: false }) !== undefined;
