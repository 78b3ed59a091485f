import { Type } from "typebox";
import { formatModelId } from "../config/model-ref.ts";
import { claimTool } from "../host/tools.ts";
import { matchingModel } from "./install.ts";
import { EDITOR_TOOL, type OpeningSession } from "./session.ts";

export const STATUS_TOOL = "pi_dsh_status";

export function installStatusTool(session: OpeningSession): void {
	const { pi, ownTools } = session;
	pi.on("session_start", (_event, ctx) => {
		if (ownTools.includes(STATUS_TOOL)) return;
		const claimed = claimTool(pi, ctx, {
			name: STATUS_TOOL,
			label: "DSH status",
			description: "Show this session's opening phase, model and tools.",
			parameters: Type.Object({}),
			exposure: "model-only",
			async execute(_id, _input, _signal, _onUpdate, ctx) {
				const surface = session.sent ?? "full";
				const model = session.answering(ctx);
				const fields = {
					phase: surface === "full" ? "lifted" : "opening",
					model: model ? formatModelId(model) : "none",
					active: matchingModel(session, ctx) !== undefined,
					models: session.config().models.join(",") || "*",
					surface,
					tools: pi.getActiveTools().filter((name) => name !== EDITOR_TOOL),
				};
				const text = Object.entries(fields).map(([key, value]) => `${key}=${value}`);
				return { content: [{ type: "text", text: text.join(" ") }], details: undefined };
			},
		});
		if (claimed) ownTools.push(STATUS_TOOL);
	});
}
