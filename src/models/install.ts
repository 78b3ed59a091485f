// What tiller/auto and children share when they choose a model.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { ConfigFile } from "../config/config-file.ts";
import type { RoutingConfig } from "../config/routing.ts";
import { type SessionQuota, sessionQuota } from "./quota.ts";

export interface Models {
	quota: SessionQuota;
}

export function installModels(pi: ExtensionAPI, routing: ConfigFile<RoutingConfig>): Models {
	return { quota: sessionQuota(pi, routing.config.pools) };
}
