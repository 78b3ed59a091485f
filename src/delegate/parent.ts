import type { BuildSystemPromptOptions, ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { RoutingConfig } from "../config/routing.ts";
import type { SessionQuota } from "../models/quota.ts";

export const SUBAGENT_TOOL = "subagent";

/** What delegation needs from the session that delegates. */
export interface Parent {
	pi: ExtensionAPI;
	routing: RoutingConfig;
	quota: SessionQuota;
	promptOptions(): BuildSystemPromptOptions | undefined;
	/** Gives a child what the parent has for its own models. */
	equipChild(pi: ExtensionAPI): void;
}
