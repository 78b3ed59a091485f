// What delegation needs from the session that delegates.
import type { BuildSystemPromptOptions, ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { ConfigFile } from "../config/config-file.ts";
import type { RoutingConfig } from "../config/routing.ts";
import type { ToolSite } from "../host/tools.ts";
import type { Models } from "../models/install.ts";

export const SUBAGENT_TOOL = "subagent";

export interface Parent {
	pi: ExtensionAPI;
	routing: ConfigFile<RoutingConfig>;
	models: Models;
	promptOptions(): BuildSystemPromptOptions | undefined;
	/** Gives a child what the parent has for its own models. */
	equipChild(pi: ExtensionAPI, child: { isFork: boolean; toolSite: ToolSite }): void;
	/** Loads the code behind `equipChild` ahead of need. */
	loadChildEquipment(): Promise<unknown>;
}
