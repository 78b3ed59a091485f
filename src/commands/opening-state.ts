// The state of the opening, as commands show it between runs.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { ModelId } from "../config/model-ref.ts";
import { type BandState, bandOf } from "../opening/band.ts";
import { type OpeningState, openingState } from "../opening/state.ts";
import type { Tiller } from "./tiller-state.ts";

/** Before the first run, only a command can see the prompt's options. */
export function openingNow(
	{ opening }: Tiller,
	ctx: ExtensionCommandContext,
	model: ModelId,
): OpeningState & BandState {
	const promptOptions = opening.promptOptions ?? ctx.getSystemPromptOptions();
	return { ...openingState({ ...opening, promptOptions }, ctx, model), ...bandOf(ctx.sessionManager) };
}
