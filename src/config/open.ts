import { lazy } from "../lazy.ts";
import { type ConfigFile, openConfigFile } from "./config-file.ts";
import { DEFAULTS, type OptimizerConfig } from "./optimizer.ts";
import type { RoutingConfig } from "./routing.ts";

const optimizerParser = lazy(async () => (await import("./optimizer-schema.ts")).parseOptimizerConfig);
const routingParser = lazy(async () => (await import("./routing-schema.ts")).parseRoutingConfig);

export interface ConfigFiles {
	optimizer: ConfigFile<OptimizerConfig>;
	routing: ConfigFile<RoutingConfig>;
}

export async function openConfigFiles(): Promise<ConfigFiles> {
	return {
		optimizer: await openConfigFile("pi-dsh-optimizer.json", DEFAULTS, optimizerParser),
		routing: await openConfigFile("model-routing.json", { pools: [], projectAgents: "ask" }, routingParser),
	};
}
