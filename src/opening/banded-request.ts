import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { SystemMessage } from "@earendil-works/pi-ai";
import type { Branch } from "../branch/entries.ts";
import { isUserTask } from "../branch/user-input.ts";
import { lendableTools } from "../host/lending.ts";
import type { Band } from "../task/types.ts";
import { bandOf, taskOf } from "./band.ts";
import { corePrompt, coreToolNames } from "./core.ts";
import { withoutSystem, withoutTools } from "./declarations.ts";
import { liftedPrompt } from "./lifted.ts";
import { EDITOR_TOOL, type OpeningSession } from "./session.ts";
import { guidanceFor } from "./wording.ts";

interface Request {
	messages: AgentMessage[];
	/** Its system messages, folded into one. */
	prompt: SystemMessage;
	branch: Branch;
	isCore: boolean;
	/** Whether the request before it was the opening's last. */
	liftsNow: boolean;
}

/** A request that keeps Pi's prompt, with the thinking style, the band's persona and the weak band's guidance. */
export function bandedRequest(session: OpeningSession, request: Request): AgentMessage[] {
	const { messages, prompt, branch, isCore, liftsNow } = request;
	const { band } = bandOf(branch);
	const [leading = prompt, ...rest] = isCore
		? [narrowed(session, request, band), ...withoutSystem(messages)]
		: withoutTools(messages, session.ownTools.includes(EDITOR_TOOL) ? [EDITOR_TOOL] : []);
	const style = session.promptOptions?.customPrompt ? undefined : session.config();
	const lifted = [leading.role === "system" ? liftedPrompt(leading, style, band) : leading, ...rest];
	return band === "weak" && (liftsNow || answersUser(messages)) ? [...lifted, guidance(branch)] : lifted;
}

function narrowed({ pi, promptOptions }: OpeningSession, { prompt, branch }: Request, band: Band | undefined) {
	const names = coreToolNames(band, [...pi.getActiveTools(), ...lendableTools(pi, branch)]);
	const known = [...(prompt.toolsAdded ?? []), ...pi.getAllTools()];
	const tools = names.flatMap((name) => known.find((tool) => tool.name === name) ?? []);
	return promptOptions ? corePrompt(prompt, tools, promptOptions) : prompt;
}

function answersUser(messages: AgentMessage[]): boolean {
	const isTurn = ({ role }: AgentMessage) => role === "user" || role === "assistant" || role === "toolResult";
	return messages.findLast(isTurn)?.role === "user";
}

function guidance(branch: Branch): AgentMessage {
	const task = branch.findLast(isUserTask);
	const content = guidanceFor(task ? taskOf(task).complexity : "simple");
	return { role: "custom", customType: "tiller-guidance", content, display: false, timestamp: Date.now() };
}
