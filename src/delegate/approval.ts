// Asks the user before an agent that came with the project runs.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { ConfigFile } from "../config/config-file.ts";
import type { RoutingConfig } from "../config/routing.ts";
import type { TakeTurn } from "../host/dialogs.ts";
import { oneLine } from "../ui/say.ts";
import type { Agent } from "./agents/agents.ts";

/** Resolves to why the agent may not run, if it may not. The reason holds nothing from the file. */
export type Approve = (agent: Agent, ctx: ExtensionContext, signal: AbortSignal) => Promise<string | undefined>;

export function projectApprovals(routing: ConfigFile<RoutingConfig>, takeTurn: TakeTurn): Approve {
	/** The text that the user said yes to, by path. */
	const approved = new Map<string, string>();

	return async (agent, ctx, signal) => {
		if (agent.scope === "user") return undefined;
		if (!ctx.hasUI) {
			if (routing.config.projectAgents === "allow") return undefined;
			return `${agent.name} is a project agent and there is no UI to ask the user in. They can set "projectAgents": "allow" in their own model-routing.json.`;
		}
		return takeTurn(ctx, { signalsProgress: true, signal }, async () => {
			if (approved.get(agent.path) === agent.text) return undefined;
			if (!(await ctx.ui.confirm(`Run the project agent "${agent.name}"?`, describe(agent), { signal }))) {
				return `The user declined to run the project agent ${agent.name}.`;
			}
			approved.set(agent.path, agent.text);
			return undefined;
		});
	};
}

function describe({ path, model, fallback, tools, role }: Agent): string {
	return [
		"Its instructions come with this project, not from you.",
		`File: ${path}`,
		`Model: ${[model ?? "none", ...fallback].join(", then ")}`,
		`Tools: ${tools?.join(", ") ?? "your file and shell tools"}`,
		`Role: ${role}`,
	]
		.map((line) => oneLine(line, 400))
		.join("\n");
}
