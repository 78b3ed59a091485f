import type { BuildSystemPromptOptions, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Branch } from "../branch/entries.ts";
import { type ModelId, sameModel } from "../config/model-ref.ts";
import { matchesModel } from "../config/optimizer.ts";
import { loadPreset, MISSING_PRESET } from "./dsh-preset.ts";
import type { OpeningSession } from "./session.ts";
import { EDITOR_TOOL } from "./session.ts";
import { type Surface, surfaceOf } from "./surface.ts";

export const FORCED_PROMPT = "another extension replaced the system prompt";
export const FOREIGN_SHELL = "another extension provides bash, so its state cannot be made to last";

export interface OpeningState {
	surface: Surface;
	/** Why the surface is not the one that the branch has earned. */
	obstacle?: string;
}

/** What the next request to the matching `model` looks like, given this much of the branch. */
export function openingState(
	session: OpeningSession,
	ctx: ExtensionContext,
	model: ModelId,
	branch: Branch = ctx.sessionManager.getBranch(),
): OpeningState {
	const config = session.config();
	const shellIsForeign = config.opening === "always-minimal" && hasForeignShell(session);
	const earned = surfaceOf(branch, {
		opening: shellIsForeign ? "minimal" : config.opening,
		matches: (author) => matchesModel(config, author),
		pickedByHand: ctx.model !== undefined && sameModel(ctx.model, model),
	});
	if (earned === "full") return { surface: "full" };

	const obstacle =
		promptObstacle(session.promptOptions) ??
		(earned === "core" ? inactiveTool(session, ["read"]) : minimalObstacle(session));
	return obstacle
		? { surface: "full", obstacle }
		: { surface: earned, obstacle: shellIsForeign ? FOREIGN_SHELL : undefined };
}

function promptObstacle(options: BuildSystemPromptOptions | undefined): string | undefined {
	if (options?.forceSystemPrompt !== undefined) return FORCED_PROMPT;
	return options?.customPrompt ? "the system prompt was replaced" : undefined;
}

function minimalObstacle(session: OpeningSession): string | undefined {
	if (!loadPreset()) return MISSING_PRESET;
	if (!session.ownTools.includes(EDITOR_TOOL)) return `another extension owns ${EDITOR_TOOL}`;
	return inactiveTool(session, ["bash", "read", "edit", "write", EDITOR_TOOL]);
}

function inactiveTool({ pi }: OpeningSession, needed: string[]): string | undefined {
	const active = pi.getActiveTools();
	const missing = needed.find((name) => !active.includes(name));
	return missing && `the ${missing} tool is not active`;
}

function hasForeignShell({ pi, ownTools }: OpeningSession): boolean {
	const source = pi.getAllTools().find(({ name }) => name === "bash")?.sourceInfo.source;
	return source !== undefined && source !== "builtin" && !ownTools.includes("bash");
}
