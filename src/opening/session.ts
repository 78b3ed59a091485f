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
}

/** The little that the branch cannot tell. */
export interface OpeningSession extends OpeningHost {
	pi: ExtensionAPI;
	/** Our tools that are registered under their names. */
	ownTools: string[];
	/** The current run's options. Pi passes one object to all extensions, so later handlers' changes show in it. */
	promptOptions?: BuildSystemPromptOptions;
	/** The surface of the request that the current reply answers. Absent when its model does not match. */
	sent?: Surface;
	/** Notices that have been shown. */
	said: Set<string>;
}
