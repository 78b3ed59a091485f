import { readdirSync } from "node:fs";
import { join } from "node:path";
import { CONFIG_DIR_NAME, getAgentDir } from "@earendil-works/pi-coding-agent";

export interface AgentFile {
	path: string;
	scope: "user" | "project";
}

export function userAgentFolder(): string {
	return join(getAgentDir(), "agents");
}

/** The user's files first, each folder in name order. */
export function findAgentFiles(cwd: string): AgentFile[] {
	return [
		...markdownIn(userAgentFolder()).map((path) => ({ path, scope: "user" as const })),
		...markdownIn(join(cwd, CONFIG_DIR_NAME, "agents")).map((path) => ({ path, scope: "project" as const })),
	];
}

function markdownIn(folder: string): string[] {
	try {
		return readdirSync(folder)
			.filter((name) => /^[^.].*\.md$/i.test(name))
			.sort()
			.map((name) => join(folder, name));
	} catch (error) {
		if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return [];
		throw error;
	}
}
