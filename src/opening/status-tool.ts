// The tool with which a matching model can report the state of the opening.
import type { ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { formatModelId } from "../config/model-ref.ts";
import { claimTool } from "../host/tools.ts";
import { matchingModel } from "./install.ts";
import { EDITOR_TOOL, type OpeningSession } from "./session.ts";

export const STATUS_TOOL = "pi_dsh_status";

export function installStatusTool(session: OpeningSession): void {
	const { pi, ownTools } = session;
	const tool: ToolDefinition = {
		name: STATUS_TOOL,
		label: "DSH status",
		description: "Show this session's opening phase, model and tools.",
		parameters: Type.Object({}),
		exposure: "model-only",
		execute: async (_id, _input, _signal, _onUpdate, ctx) => ({
			content: [{ type: "text", text: statusLine(session, ctx) }],
			details: undefined,
		}),
	};
	pi.on("session_start", (_event, ctx) => {
		if (ownTools.includes(STATUS_TOOL)) return;
		if (claimTool(pi, ctx, tool, { waitsOutReadOnlyMode: true })) ownTools.push(STATUS_TOOL);
	});
}

function statusLine(session: OpeningSession, ctx: ExtensionContext): string {
	const surface = session.sent ?? "full";
	const model = session.answering(ctx);
	const fields = {
		phase: surface === "full" ? "lifted" : "opening",
		model: model ? formatModelId(model) : "none",
		active: matchingModel(session, ctx) !== undefined,
		models: session.config().models.join(",") || "*",
		surface,
		tools: session.pi.getActiveTools().filter((name) => name !== EDITOR_TOOL),
	};
	return Object.entries(fields)
		.map(([key, value]) => `${key}=${value}`)
		.join(" ");
}
