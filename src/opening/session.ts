// What the opening's files share about one session, the parent's or a child's.
import type { BuildSystemPromptOptions, ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { ModelId } from "../config/model-ref.ts";
import type { OptimizerConfig } from "../config/optimizer.ts";
import type { Surface } from "./surface.ts";

export const EDITOR_TOOL = "str_replace_editor";

/** What the opening needs from the session that it is installed in. */
export interface OpeningHost {
	config(): OptimizerConfig;
	/** The selected model, or our router's latest choice. Undefined before the router has chosen. */
	answering(ctx: ExtensionContext): ModelId | undefined;
	/** The user's agents. A first message that names one gets no opening. */
	agentNames?(): string[];
}

/** The state that cannot be derived from the branch. */
export interface OpeningSession extends OpeningHost {
	pi: ExtensionAPI;
	/** Our tools that are registered under their names. */
	ownTools: string[];
	/** The current run's. Extensions share this object, so later handlers' changes show in it. */
	promptOptions?: BuildSystemPromptOptions;
	/** The surface of the latest request. Absent when its model does not match. */
	sent?: Surface;
	/** Whether the latest request left out the user's standing instructions. */
	hidInstructions?: boolean;
	/** Whether bash is Pi's own, whose state we can keep. Known once always-minimal has run. */
	shellCanLast?: boolean;
	/** Notices that have been shown. */
	said: Set<string>;
}
