import { statSync } from "node:fs";
import { parse } from "node:path";
import { readTextFile } from "../../config/text-file.ts";
import { messageOf } from "../../errors.ts";
import { AGENT_NAME, type AgentDefinition, brokenAgent, parseAgent } from "./file.ts";
import { type AgentFile, findAgentFiles } from "./folders.ts";

export interface Agent extends AgentFile, AgentDefinition {
	name: string;
	/** The whole file, which is what the user approves. */
	text: string;
	/** The file that holds this name already, in which case this one is never run. */
	shadowedBy?: string;
}

const parsedFiles = new Map<string, { revision: string; text: string; definition: AgentDefinition }>();

/** Every agent file as it is now. One that cannot be used is there too, with its `problem`. */
export function readAgents(cwd: string): Agent[] {
	const owners = new Map<string, string>();
	return findAgentFiles(cwd).map((file) => {
		const { text, definition } = readAgentFile(file.path);
		const stem = parse(file.path).name;
		const name = definition.name ?? (AGENT_NAME.test(stem) ? stem : "unnamed");
		const shadowedBy = owners.get(name.toLowerCase());
		if (!shadowedBy) owners.set(name.toLowerCase(), file.path);
		return { ...file, ...definition, name, text, shadowedBy };
	});
}

function readAgentFile(path: string): { text: string; definition: AgentDefinition } {
	try {
		const { ino, size, ctimeMs } = statSync(path);
		const revision = [ino, size, ctimeMs].join();
		const known = parsedFiles.get(path);
		if (known?.revision === revision) return known;
		const text = readTextFile(path);
		const parsed = { revision, text, definition: parseAgent(text) };
		parsedFiles.set(path, parsed);
		return parsed;
	} catch (error) {
		return { text: "", definition: brokenAgent(messageOf(error)) };
	}
}
