// Measures a conversation, to tell whether another model's window can hold it.
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import {
	type ExtensionAPI,
	type ExtensionContext,
	estimateTokens,
	SettingsManager,
} from "@earendil-works/pi-coding-agent";

export interface ConversationSize {
	tokens: number;
	/** What Pi keeps free beside the conversation before it compacts. */
	reserve: number;
}

/** The larger of Pi's estimate and, given the session's `ctx`, what its provider last counted. */
export function sizeOf(pi: ExtensionAPI, messages: readonly AgentMessage[], ctx?: ExtensionContext): ConversationSize {
	const estimate = messages.reduce((sum, message) => sum + estimateTokens(message), 0);
	return {
		tokens: Math.max(estimate, ctx?.getContextUsage()?.tokens ?? 0),
		reserve: SettingsManager.inMemory(pi.getSettings()).getCompactionSettings().reserveTokens,
	};
}
