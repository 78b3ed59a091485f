// Keeps code off the start-up path. Pi compiles each TypeScript file as it loads it.

let lastLoad: Promise<unknown> = Promise.resolve();

/**
 * Loads a module on first use, once. Loads take turns, because Pi's TypeScript loader hands a
 * half-evaluated module to a second importer that arrives while the first is still waiting.
 */
export function lazy<Module>(load: () => Promise<Module>): () => Promise<Module> {
	let loaded: Promise<Module> | undefined;
	return () => {
		if (!loaded) {
			loaded = lastLoad.then(load, load);
			lastLoad = loaded;
		}
		return loaded;
	};
}
