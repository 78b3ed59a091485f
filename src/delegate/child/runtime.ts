import { type Api, InMemoryCredentialStore } from "@earendil-works/pi-ai";
import {
	DefaultResourceLoader,
	type ExtensionAPI,
	type ExtensionFactory,
	type ModelRegistry,
	ModelRuntime,
	SettingsManager,
} from "@earendil-works/pi-coding-agent";

/** One for the dry run, and as many as can run at once. */
const SPARE_RESOURCES = 5;

/** A loader that holds our one extension, and that extension's API. It serves one child. */
interface Resources {
	loader: DefaultResourceLoader;
	pi: ExtensionAPI;
}

/** The parts of a child that do not depend on its task, made ahead of need. */
export interface ChildRuntime {
	/** Every request goes through the parent's registry, with its logins, headers and providers. */
	models: ModelRuntime;
	/** Makes a provider's models usable. */
	connect(provider: string): void;
	takeResources(): Promise<Resources>;
}

export async function createChildRuntime(registry: ModelRegistry, equip: ExtensionFactory): Promise<ChildRuntime> {
	const models = await ModelRuntime.create({
		modelsPath: null,
		credentials: new InMemoryCredentialStore(),
		refreshOnCreate: false,
	});
	const spares = await Promise.all(Array.from({ length: SPARE_RESOURCES }, () => loadResources(equip)));
	return {
		models,
		takeResources: async () => spares.pop() ?? loadResources(equip),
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

async function loadResources(equip: ExtensionFactory): Promise<Resources> {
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
		extensionFactories: [
			(api) => {
				keepApi(api);
				return equip(api);
			},
		],
	});
	await loader.reload();
	const [failure] = loader.getExtensions().errors;
	if (failure) throw new Error(failure.error);
	return { loader, pi: await pi };
}
