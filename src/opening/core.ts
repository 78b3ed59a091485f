import type { SystemMessage, Tool } from "@earendil-works/pi-ai";
import type { BuildSystemPromptOptions } from "@earendil-works/pi-coding-agent";
import type { Band } from "../task/types.ts";

/** Of the tools at hand, those that a core request declares. `bash` stands in when nothing else can search. */
export function coreToolNames(band: Band | undefined, available: string[]): string[] {
	const atHand = (names: string[]) => names.filter((name) => available.includes(name));
	if (band === "react") return atHand(["read", "edit", "write"]);
	const search = atHand(["grep", "find"]);
	return [...atHand(["read", "edit"]), ...(search.length > 0 ? search : atHand(["bash"]))];
}

/** Pi's prompt, declaring and describing only these tools. */
export function corePrompt(prompt: SystemMessage, tools: Tool[], options: BuildSystemPromptOptions): SystemMessage {
	const names = tools.map(({ name }) => name);
	const guidelinesOf = (name: string) => (options.toolGuidelines?.[name] ?? []).map((rule) => `- ${rule.trim()}`);
	const absent = (prompt.toolsAdded ?? []).map(({ name }) => name).filter((name) => !names.includes(name));
	const kept = new Set([
		...names.flatMap(guidelinesOf),
		...(options.promptGuidelines ?? []).map((rule) => `- ${rule}`),
	]);
	const dropped = new Set(absent.flatMap(guidelinesOf));
	// Pi adds a rule of its own about using the shell, which belongs to no tool's guidelines.
	const needsAbsentShell = (rule: string) => !names.includes("bash") && /\b(?:bash|PowerShell)\b/.test(rule);
	const rules = prompt.sections?.rules
		?.split("\n")
		.filter((rule) => kept.has(rule) || !(dropped.has(rule) || needsAbsentShell(rule)));
	const list = names.map((name) => `- ${name}: ${options.toolSnippets?.[name] ?? name}`);
	return {
		...prompt,
		sections: { ...prompt.sections, tools: `<tools>\n${list.join("\n")}\n</tools>`, rules: rules?.join("\n") ?? null },
		toolsAdded: tools,
	};
}
