// The parts of a child's Pi session that stand in for the user's own set-up.
import { type Api, InMemoryCredentialStore } from "@earendil-works/pi-ai";
import {
	DefaultResourceLoader,
	type ExtensionAPI,
	type ModelRegistry,
	ModelRuntime,
	SettingsManager,
} from "@earendil-works/pi-coding-agent";

/** Shared by all children. Each request goes through the parent's logins, headers and providers. */
export interface ChildProviders {
	runtime: ModelRuntime;
	/** Makes a provider's models usable. */
	connect(provider: string): void;
}

export async function createChildProviders(registry: ModelRegistry): Promise<ChildProviders> {
	const runtime = await ModelRuntime.create({
		modelsPath: null,
		credentials: new InMemoryCredentialStore(),
		refreshOnCreate: false,
	});
	return {
		runtime,
		connect(id) {
			if (runtime.getRegisteredNativeProvider(id)) return;
			runtime.registerNativeProvider({
				id,
				name: id,
				auth: { apiKey: { name: id, resolve: async () => ({ auth: {} }) } },
				getModels: () => registry.getProvider(id)?.getModels() ?? [],
				stream: (model, context, options) => registry.stream<Api>(model, context, { ...options }),
				streamSimple: (model, context, options) => registry.streamSimple(model, context, options),
			});
		},
	};
}

/** A loader that holds one empty extension and nothing else, with that extension's API. */
export async function emptyResources(): Promise<{ loader: DefaultResourceLoader; pi: ExtensionAPI }> {
	const { promise: pi, resolve: keepApi } = Promise.withResolvers<ExtensionAPI>();
	const loader = new DefaultResourceLoader({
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
	await loader.reload();
	return { loader, pi: await pi };
}
