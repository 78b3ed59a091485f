// Takes tool declarations, or parts of them, out of a request.
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { SystemMessage } from "@earendil-works/pi-ai";

/** The transcript as it would be had these tools never been registered. */
export function withoutTools(messages: AgentMessage[], names: readonly string[]): AgentMessage[] {
	const stays = ({ name }: { name: string }) => !names.includes(name);
	return messages.flatMap((message, index): AgentMessage | AgentMessage[] => {
		if (message.role !== "system") return message;
		const { toolsAdded = [], toolsRemoved = [], ...rest } = message;
		if (toolsAdded.every(stays) && toolsRemoved.every(stays)) return message;
		const kept: SystemMessage = rest;
		if (toolsAdded.some(stays)) kept.toolsAdded = toolsAdded.filter(stays);
		if (toolsRemoved.some(stays)) kept.toolsRemoved = toolsRemoved.filter(stays);
		const saysSomething = kept.content.length > 0 || kept.sections || kept.toolsAdded || kept.toolsRemoved;
		return index === 0 || saysSomething ? [kept] : [];
	});
}

export function withoutSystem(messages: AgentMessage[]): AgentMessage[] {
	return messages.filter(({ role }) => role !== "system");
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
