import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { contentText, type SystemMessage } from "@earendil-works/pi-ai";
import type { DshPreset } from "./dsh-preset.ts";

/** The sections in which Pi describes itself. Every other one came from the user or from an extension. */
const PI_SECTIONS = new Set(["preamble", "tools", "rules", "docs", "skills", "model", "cwd"]);

/** What the user has told every session to obey, and a minimal request leaves out. Empty when there is nothing. */
export function standingInstructions(prompt: SystemMessage, guidelines: string[]): string {
	const sections = Object.entries(prompt.sections ?? {}).filter(([name]) => !PI_SECTIONS.has(name));
	return [contentText(prompt.content), ...sections.map(([, text]) => text), ...guidelines].filter(Boolean).join("\n\n");
}

export function minimalPrompt({ persona, tools }: DshPreset): SystemMessage {
	return { role: "system", content: persona, toolsAdded: tools, timestamp: 0 };
}

/** Leads an always-minimal conversation, whose system prompt never gets to say these things. */
export function briefing(cwd: string, instructions: string): AgentMessage {
	const content = [`The working directory is ${cwd}.`, instructions].filter(Boolean).join("\n\n");
	return { role: "user", content, timestamp: 0 };
}

/** Pi puts `strict` on each tool (Responses) or its function (Chat Completions); DSH sends none. */
export function withoutStrict(payload: unknown): unknown {
	if (!isRecord(payload) || !Array.isArray(payload.tools)) return payload;
	const loosen = (tool: unknown): unknown => {
		if (!isRecord(tool)) return tool;
		const { strict: _strict, ...rest } = tool;
		return "function" in rest ? { ...rest, function: loosen(rest.function) } : rest;
	};
	return { ...payload, tools: payload.tools.map(loosen) };
}

function isRecord(value: unknown): value is Record<string, unknown> {
	return typeof value === "object" && value !== null;
}
