import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { getCurrentSystemMessage } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Branch, isRealReply } from "../branch/entries.ts";
import type { ModelId } from "../config/model-ref.ts";
import { whileNextRequestIsInFlight } from "../host/idle.ts";
import { lazy } from "../lazy.ts";
import { say } from "../ui/say.ts";
import { withoutSystem } from "./declarations.ts";
import { loadPreset, MISSING_PRESET } from "./dsh-preset.ts";
import { loadHold, watchFirstReply } from "./first-reply.ts";
import { briefing, minimalPrompt, standingInstructions } from "./minimal.ts";
import type { OpeningSession } from "./session.ts";
import { FORCED_PROMPT, FOREIGN_SHELL, openingState } from "./state.ts";
import { ALWAYS_MINIMAL_ENTRY, isHeldMinimal } from "./surface.ts";

export { withoutStrict } from "./minimal.ts";

/** It brings in the classifier, which a minimal request need not wait for. */
const loadBanded = lazy(() => import("./banded-request.ts"));

/** The transcript of one request to a matching model, or undefined to leave it as Pi made it. */
export async function shapeRequest(
	session: OpeningSession,
	ctx: ExtensionContext,
	model: ModelId,
	messages: AgentMessage[],
): Promise<AgentMessage[] | undefined> {
	const { pi } = session;
	const preset = loadPreset();
	const prompt = getCurrentSystemMessage(messages);
	if (!preset) sayOnce(session, ctx, MISSING_PRESET);
	if (!preset || !prompt) return undefined;

	const branch = ctx.sessionManager.getBranch();
	const stateAt = (part: Branch) => openingState(session, ctx, model, part);
	const { surface, obstacle } = stateAt(branch);
	session.sent = surface;
	if (obstacle === FORCED_PROMPT || obstacle === FOREIGN_SHELL) {
		sayOnce(session, ctx, `The ${session.config().opening} opening is skipped: ${obstacle}.`);
	}
	const held = surface === "always-minimal";
	if (held !== isHeldMinimal(branch)) pi.appendEntry(ALWAYS_MINIMAL_ENTRY, { held });

	if (surface === "core" || surface === "full") {
		const lastReply = branch.findLastIndex(isRealReply);
		const liftsNow = surface === "full" && lastReply >= 0 && stateAt(branch.slice(0, lastReply)).surface !== "full";
		return (await loadBanded()).bandedRequest(session, {
			messages,
			prompt,
			branch,
			isCore: surface === "core",
			liftsNow,
		});
	}

	const instructions = standingInstructions(prompt, session.promptOptions?.promptGuidelines ?? []);
	if (held) return [minimalPrompt(preset), briefing(ctx.cwd, instructions), ...withoutSystem(messages)];
	watchFirstReply(pi, instructions !== "");
	// A module that fails to load is reported where it is used.
	whileNextRequestIsInFlight(pi, () => Promise.allSettled([loadHold(), loadBanded()]));
	return [minimalPrompt(preset), ...withoutSystem(messages)];
}

function sayOnce({ said }: OpeningSession, ctx: ExtensionContext, text: string): void {
	if (!said.has(text)) say(ctx, `pi-tiller: ${text}`, "warning");
	said.add(text);
}
