// Checks the quota pools' models against Pi's catalogue, which the config file's reader cannot see.
import type { ModelRegistry } from "@earendil-works/pi-coding-agent";
import { formatModelId } from "../config/model-ref.ts";
import type { QuotaPool } from "../config/quota.ts";
import type { RoutingConfig } from "../config/routing.ts";
import { findModel, nearestChoice } from "./resolve.ts";

/** A pool whose fallback does not exist is left out, like any other invalid one. */
export function workingPools({ pools }: RoutingConfig, registry: ModelRegistry): QuotaPool[] {
	return pools.filter(({ fallbackModel }) => findModel(fallbackModel, registry));
}

/** A sentence for each name in a pool that Pi does not know. */
export function unknownPoolModels({ pools }: RoutingConfig, registry: ModelRegistry): string[] {
	return pools.flatMap(({ managedModels, fallbackModel }) =>
		[...managedModels, fallbackModel]
			.filter((model) => !findModel(model, registry))
			.map((model) => {
				const name = formatModelId(model);
				const [key, scope] = model === fallbackModel ? ["fallbackModel", "its pool"] : ["managed model", "it"];
				const cause = `the ${key} ${name} is not one that Pi knows, so the quota guard is off for ${scope}`;
				return `${cause}. ${nearestChoice(name, registry)}`;
			}),
	);
}

/** Whether some model that the user meant to guard is not guarded. */
export function isGuardOff(config: RoutingConfig, registry: ModelRegistry): boolean {
	return config.hasInvalidPool || unknownPoolModels(config, registry).length > 0;
}
