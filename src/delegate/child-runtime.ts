import { type Api, InMemoryCredentialStore } from "@earendil-works/pi-ai";
import { type ModelRegistry, ModelRuntime } from "@earendil-works/pi-coding-agent";

/** The children's models. Every request goes through the parent's registry, with its logins, headers and providers. */
export interface ChildRuntime {
	models: ModelRuntime;
	/** Makes a provider's models usable. */
	connect(provider: string): void;
}

export async function createChildRuntime(registry: ModelRegistry): Promise<ChildRuntime> {
	const models = await ModelRuntime.create({
		modelsPath: null,
		credentials: new InMemoryCredentialStore(),
		refreshOnCreate: false,
	});
	return {
		models,
		connect(id) {
			if (models.getRegisteredNativeProvider(id)) return;
			models.registerNativeProvider({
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
