import { validateToolArguments } from "@earendil-works/pi-ai";
import type { ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { whileNextRequestIsInFlight } from "../host/idle.ts";
import { claimTool } from "../host/tools.ts";
import { lazy } from "../lazy.ts";
import { oneLine, say } from "../ui/say.ts";
import { type Agent, readAgents } from "./agents/agents.ts";
import type { SubagentDetails } from "./child/report.ts";
import type { Dispatcher } from "./dispatch.ts";
import { type Parent, SUBAGENT_TOOL } from "./parent.ts";
import { SubagentCall } from "./request.ts";

const loadDispatch = lazy(() => import("./dispatch.ts"));
const loadRenderers = lazy(() => import("./view/card.ts"));

const USAGE = `Run subtasks on other models; returns each answer with evidence. A child sees only its task and cannot commit.
Give agent+task, tasks (parallel) or chain (in order; {previous} is the last answer).
Per task: writable (files or folders it may change), verify (command run afterwards; must exit 0), timeout (seconds), resume (a finished child's id, for a follow-up).`;

/** Returns whether the tool is ours. */
export async function offerSubagentTool(parent: Parent, ctx: ExtensionContext): Promise<boolean> {
	const agents = readAgents(ctx.cwd).filter(({ shadowedBy }) => !shadowedBy);
	for (const { path, problem } of agents) if (problem) say(ctx, `pi-tiller: ${path}: ${problem}.`, "warning");

	let dispatcher: Promise<Dispatcher> | undefined;
	function prepare(): Promise<Dispatcher> {
		dispatcher ??= loadDispatch().then(({ createDispatcher }) => createDispatcher(parent, ctx, agents));
		return dispatcher;
	}

	const tool: ToolDefinition<typeof SubagentCall, SubagentDetails> = {
		name: SUBAGENT_TOOL,
		label: "subagent",
		description: `${USAGE}\nAgents:\n${agents.map(listing).join("\n") || "none yet; the user can run /tiller setup"}`,
		parameters: SubagentCall,
		exposure: "model-only",
		execute: async (_id, call, signal, onUpdate, ctx) => (await prepare())(call, ctx, signal, onUpdate),
		...(ctx.mode === "tui" ? await loadRenderers() : {}),
	};
	if (!claimTool(parent.pi, ctx, tool)) return false;

	// If the set-up fails, the first call reports that.
	whileNextRequestIsInFlight(parent.pi, () => {
		prepare().catch(() => {});
		// Pi compiles a schema's validator on its first use.
		validateToolArguments(tool, { type: "toolCall", id: "", name: tool.name, arguments: { tasks: [{ task: "" }] } });
	});

	return true;
}

function listing({ name, scope, description, model, problem }: Agent): string {
	if (scope === "project") return `- ${name} (this project's; the user is asked first)`;
	return problem
		? `- ${name} (its file is broken)`
		: `- ${name} (${oneLine(model ?? "no model", 100)}): ${oneLine(description, 200)}`;
}
