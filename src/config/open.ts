// Opens the two config files. Features keep these objects and read `config` at each use.
import { lazy } from "../lazy.ts";
import { type ConfigFile, openConfigFile } from "./config-file.ts";
import { DEFAULTS, type OptimizerConfig } from "./optimizer.ts";
import { ROUTING_DEFAULTS, type RoutingConfig } from "./routing.ts";

const optimizerParser = lazy(async () => ({ parse: (await import("./optimizer-schema.ts")).parseOptimizerConfig }));
const routingParser = lazy(async () => (await import("./routing-schema.ts")).routingParser);

export interface ConfigFiles {
	optimizer: ConfigFile<OptimizerConfig>;
	routing: ConfigFile<RoutingConfig>;
}

export async function openConfigFiles(): Promise<ConfigFiles> {
	return {
		optimizer: await openConfigFile("pi-dsh-optimizer.json", DEFAULTS, optimizerParser),
		routing: await openConfigFile("model-routing.json", ROUTING_DEFAULTS, routingParser),
	};
}
