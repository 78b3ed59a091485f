// Checks the surface that the branch calls for against the session's prompt, tools and message.
import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { History } from "../branch/history.ts";
import { type ModelId, sameModel } from "../config/model-ref.ts";
import { matchesModel } from "../config/optimizer.ts";
import { toolAskedFor } from "./asked-tools.ts";
import { loadPreset } from "./dsh-preset.ts";
import { EDITOR_TOOL, type OpeningSession } from "./session.ts";
import { firstReply, type Surface, surfaceOf } from "./surface.ts";

export interface OpeningState {
	surface: Surface;
	/** Why the configured opening cannot be used. */
	obstacle?: string;
	/** Whether the user would not expect that obstacle, and should be told. */
	isSurprising?: boolean;
}

/** What the next request to the matching `model` looks like. */
export function openingState(
	session: OpeningSession,
	ctx: ExtensionContext,
	model: ModelId,
	history: History = ctx.sessionManager,
): OpeningState {
	const { promptOptions, shellCanLast } = session;
	const config = session.config();
	const lacksShell = config.opening === "always-minimal" && shellCanLast === false;
	const surface = surfaceOf(history, {
		opening: lacksShell ? "minimal" : config.opening,
		matches: (author) => matchesModel(config, author),
		pickedByHand: ctx.model !== undefined && sameModel(ctx.model, model),
	});
	if (surface === "full") return { surface };

	const skipped = (obstacle: string, isSurprising = false) => ({ surface: "full" as const, obstacle, isSurprising });
	if (promptOptions?.forceSystemPrompt !== undefined) {
		return skipped("another extension replaced the system prompt", true);
	}
	if (promptOptions?.customPrompt) return skipped("the system prompt was replaced");
	const lack = surface === "core" ? missingTool(session, ["read"]) : lackForMinimal(session);
	if (lack) return skipped(lack);
	const isUnderWay = surface === "always-minimal" && firstReply(history);
	const asked = isUnderWay ? undefined : toolAskedFor(session, history);
	if (asked) return skipped(`"${asked}" may need a tool that it leaves out`, surface === "always-minimal");
	if (!lacksShell) return { surface };
	return { surface, obstacle: "another extension provides bash, so its state cannot last", isSurprising: true };
}

/** The branch's first reply, if it answered an opening. */
export function openingReply(
	session: OpeningSession,
	ctx: ExtensionContext,
	model: ModelId,
): AssistantMessage | undefined {
	const first = firstReply(ctx.sessionManager);
	const getEntry = (id: string) => ctx.sessionManager.getEntry(id);
	const before: History = { getEntry, getLeafEntry: () => getEntry(first?.parentId ?? "") };
	return first && openingState(session, ctx, model, before).surface !== "full" ? first.message : undefined;
}

function lackForMinimal(session: OpeningSession): string | undefined {
	if (!loadPreset()) return "DeepSeek's minimal preset has not been generated";
	if (!session.ownTools.includes(EDITOR_TOOL)) return `another extension owns ${EDITOR_TOOL}`;
	return missingTool(session, ["bash", "read", "edit", "write", EDITOR_TOOL]);
}

/** Pi takes a hidden tool out of every request, ours too. Codemode's "only" mode hides them. */
function missingTool({ pi, promptOptions }: OpeningSession, needed: string[]): string | undefined {
	const active = pi.getActiveTools();
	const missing = needed.find((name) => !active.includes(name) || promptOptions?.hiddenTools?.includes(name));
	return missing && `the ${missing} tool is ${active.includes(missing) ? "hidden from the model" : "not active"}`;
}
