import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { getCurrentSystemMessage, type SystemMessage } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Branch, isRealReply } from "../branch/entries.ts";
import { isUserTask } from "../branch/user-input.ts";
import type { ModelId } from "../config/model-ref.ts";
import { say } from "../ui/say.ts";
import { taskOf } from "./band.ts";
import { corePrompt } from "./core.ts";
import { withoutTools } from "./declarations.ts";
import { loadPreset, MISSING_PRESET } from "./dsh-preset.ts";
import { watchFirstReply } from "./first-reply.ts";
import { liftedPrompt } from "./lifted.ts";
import { briefing, minimalPrompt, standingInstructions } from "./minimal.ts";
import type { OpeningSession } from "./session.ts";
import { EDITOR_TOOL } from "./session.ts";
import { FORCED_PROMPT, FOREIGN_SHELL, type OpeningState, openingState } from "./state.ts";
import { ALWAYS_MINIMAL_ENTRY, isHeldMinimal } from "./surface.ts";
import { guidanceFor } from "./wording.ts";

export { withoutStrict } from "./minimal.ts";

/** The transcript of one request to a matching model, or undefined to leave it as Pi made it. */
export function shapeRequest(
	session: OpeningSession,
	ctx: ExtensionContext,
	model: ModelId,
	messages: AgentMessage[],
): AgentMessage[] | undefined {
	const preset = loadPreset();
	const prompt = getCurrentSystemMessage(messages);
	if (!preset) sayOnce(session, ctx, MISSING_PRESET);
	if (!preset || !prompt) return undefined;

	const branch = ctx.sessionManager.getBranch();
	const state = openingState(session, ctx, model, branch);
	session.sent = state.surface;
	if (state.obstacle === FORCED_PROMPT || state.obstacle === FOREIGN_SHELL) {
		sayOnce(session, ctx, `The ${session.config().opening} opening is skipped: ${state.obstacle}.`);
	}
	const held = state.surface === "always-minimal";
	if (held !== isHeldMinimal(branch)) session.pi.appendEntry(ALWAYS_MINIMAL_ENTRY, { held });

	if (state.surface === "minimal" || held) {
		const instructions = standingInstructions(prompt, session.promptOptions?.promptGuidelines ?? []);
		if (!held) watchFirstReply(session.pi, instructions !== "");
		return [minimalPrompt(preset), ...(held ? [briefing(ctx.cwd, instructions)] : []), ...conversation(messages)];
	}

	const [leading = prompt, ...rest] =
		state.surface === "core"
			? [narrowed(session, prompt, state), ...conversation(messages)]
			: withoutTools(messages, session.ownTools.includes(EDITOR_TOOL) ? [EDITOR_TOOL] : []);
	const style = session.promptOptions?.customPrompt ? undefined : session.config();
	const lifted = [leading.role === "system" ? liftedPrompt(leading, style, state.band) : leading, ...rest];
	const guide =
		state.band === "weak" &&
		(answersUser(messages) || (state.surface === "full" && liftsNow(session, ctx, model, branch)));
	return guide ? [...lifted, guidance(branch)] : lifted;
}

function conversation(messages: AgentMessage[]): AgentMessage[] {
	return messages.filter(({ role }) => role !== "system");
}

function narrowed({ pi, promptOptions }: OpeningSession, prompt: SystemMessage, { coreTools }: OpeningState) {
	const known = [...(prompt.toolsAdded ?? []), ...pi.getAllTools()];
	const tools = coreTools.flatMap((name) => known.find((tool) => tool.name === name) ?? []);
	return promptOptions ? corePrompt(prompt, tools, promptOptions) : prompt;
}

function answersUser(messages: AgentMessage[]): boolean {
	return (
		messages.findLast(({ role }) => role === "user" || role === "assistant" || role === "toolResult")?.role === "user"
	);
}

function liftsNow(session: OpeningSession, ctx: ExtensionContext, model: ModelId, branch: Branch): boolean {
	const lastReply = branch.findLastIndex(isRealReply);
	return lastReply >= 0 && openingState(session, ctx, model, branch.slice(0, lastReply)).surface !== "full";
}

function guidance(branch: Branch): AgentMessage {
	const task = branch.findLast(isUserTask);
	const content = guidanceFor(task ? taskOf(task).complexity : "simple");
	return { role: "custom", customType: "tiller-guidance", content, display: false, timestamp: Date.now() };
}

function sayOnce({ said }: OpeningSession, ctx: ExtensionContext, text: string): void {
	if (!said.has(text)) say(ctx, `pi-tiller: ${text}`, "warning");
	said.add(text);
}
