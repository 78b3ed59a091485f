// Carries over to a child what an extension did to the parent's prompt by returning `systemPrompt`.
//
// That hook cannot be lent: it would put the parent's prompt in place of the child's. So the
// returned text is compared with the prompt that Pi made, line by line.
import type { NormalizedBuildSystemPromptOptions } from "@earendil-works/pi-coding-agent";

/** Adds the lines that only `forced` has, and takes out of the child's prompt those that it lacks. */
export function followForcedPrompt(child: NormalizedBuildSystemPromptOptions, made: string, forced: string): void {
	const [madeLines, forcedLines] = [new Set(made.split("\n")), new Set(forced.split("\n"))];
	const isWithheld = (line: string) => line.trim() !== "" && madeLines.has(line) && !forcedLines.has(line);
	const allowed = (text: string) =>
		text
			.split("\n")
			.filter((line) => !isWithheld(line))
			.join("\n");
	const newLines = forced.split("\n").filter((line) => !madeLines.has(line));
	// What stands around the untouched prompt is taken whole, also a line that the prompt has too.
	const added = forced.includes(made) ? forced.replace(made, "").trim() : newLines.join("\n");

	child.customPrompt &&= allowed(child.customPrompt);
	child.appendSystemPrompt = [allowed(child.appendSystemPrompt), added].filter(Boolean).join("\n\n");
	child.contextFiles = child.contextFiles.map((file) => ({ ...file, content: allowed(file.content) }));
	child.sections = Object.fromEntries(Object.entries(child.sections).map(([name, text]) => [name, allowed(text)]));
	child.promptGuidelines = child.promptGuidelines.filter((rule) => forced.includes(rule) || !made.includes(rule));
	child.skills = child.skills.filter(({ filePath }) => forced.includes(filePath) || !made.includes(filePath));
}
