const STARTERS = {
	scout: {
		description: "Finds code and facts, and changes nothing",
		tools: "read, grep, find, ls",
		role: "Find what the task asks about. Report each finding with its file and line, and say what you looked for and did not find.",
	},
	worker: {
		description: "Makes a well-defined change and tests it",
		tools: "read, bash, edit, write",
		role: "Make the change that the task describes and no other. Run the checks that bear on it. Report what you changed, what you ran and what it printed, and what is left undone.",
	},
	reviewer: {
		description: "Reviews a change for faults, without editing",
		tools: "read, bash",
		role: "Review the change against its goal, and change no file. Report each fault with its file, line and consequence, worst first. If you find none, say what you checked.",
	},
};

export type StarterName = keyof typeof STARTERS;

export const STARTER_NAMES = Object.keys(STARTERS) as StarterName[];

export function starterAgent(name: StarterName, [model, ...fallback]: string[]): string {
	const { description, tools, role } = STARTERS[name];
	const fields = [`name: ${name}`, `description: ${description}`, `model: ${yamlText(model ?? "")}`];
	if (fallback.length > 0) fields.push(`fallback: ${yamlText(fallback.join(", "))}`);
	return ["---", ...fields, `tools: ${tools}`, "---", "", role, ""].join("\n");
}

function yamlText(text: string): string {
	return /^\w[\w/.:, -]*$/.test(text) ? text : JSON.stringify(text);
}
