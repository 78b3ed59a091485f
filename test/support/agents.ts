import { calling } from "./server.ts";

/** The text of an agent file. A field given as undefined is left out. */
export function agentFile(fields = {}, prompt = "You are the worker.") {
	const lines = Object.entries({ description: "Does the work", model: "acme/worker:medium", ...fields })
		.filter(([, value]) => value !== undefined)
		.map(([key, value]) => `${key}: ${value}`);
	return ["---", ...lines, "---", prompt, ""].join("\n");
}

export function delegating(args) {
	return calling("subagent", args);
}
