// Makes a Pi session that loads nothing of the user's, and shares the parent's providers and logins.
import {
	type AgentSession,
	type CreateAgentSessionOptions,
	createAgentSession,
	DefaultResourceLoader,
	type ExtensionAPI,
	SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { parentSession } from "./parent-session.ts";
import { streamChildThroughLayers } from "./stream.ts";

/** `pi` is the API of the session's only extension. Add its hooks, then call `bindExtensions`. */
export async function createChildSession(
	parent: ExtensionAPI,
	options: CreateAgentSessionOptions,
): Promise<{ session: AgentSession; pi: ExtensionAPI }> {
	const { modelRuntime } = parentSession(parent);
	const { promise: api, resolve: keepApi } = Promise.withResolvers<ExtensionAPI>();
	const resourceLoader = new DefaultResourceLoader({
		// Everything comes from the parent, so the loader is pointed where it finds nothing.
		cwd: import.meta.dirname,
		agentDir: import.meta.dirname,
		settingsManager: SettingsManager.inMemory({}, { projectTrusted: false }),
		noExtensions: true,
		noSkills: true,
		noPromptTemplates: true,
		noThemes: true,
		noContextFiles: true,
		extensionFactories: [keepApi],
	});
	await resourceLoader.reload();
	const pi = await api;
	const { session } = await createAgentSession({ ...options, modelRuntime, resourceLoader });
	sendSummariesLikeTurns(session);
	streamChildThroughLayers(pi, session);
	return { session, pi };
}

/**
 * Pi sends a summary without `before_provider_request`, which would let a secret out. And once the
 * stream is not its own, it passes the login as a plain key, which some providers treat differently.
 */
function sendSummariesLikeTurns({ agent }: AgentSession): void {
	const send = agent.streamFunction;
	agent.streamFunction = (model, context, options) =>
		send(model, context, { ...options, apiKey: undefined, onPayload: options?.onPayload ?? agent.onPayload });
}
