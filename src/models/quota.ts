import type { ExtensionAPI, ModelRegistry } from "@earendil-works/pi-coding-agent";
import type { QuotaPool } from "../config/quota.ts";
import { lazy } from "../lazy.ts";
import type { QuotaGuard } from "../quota/guard.ts";

const loadGuard = lazy(() => import("../quota/guard.ts"));

/** The session's one quota guard, or undefined when no pool is configured. */
export type SessionQuota = (registry: ModelRegistry) => Promise<QuotaGuard | undefined>;

export function sessionQuota(pi: ExtensionAPI, pools: QuotaPool[]): SessionQuota {
	let guard: QuotaGuard | undefined;
	pi.on("session_shutdown", () => guard?.dispose());
	return async (registry) => {
		if (pools.length === 0) return undefined;
		const { createQuotaGuard } = await loadGuard();
		guard ??= createQuotaGuard(pools, { credentials: (provider) => credentialsOf(provider, registry) });
		return guard;
	};
}

/** Resolved as for a model request, so the key goes where the provider's own requests take it. */
async function credentialsOf(provider: string, registry: ModelRegistry) {
	const model = registry.getAll().find((model) => model.provider === provider);
	const auth = model && (await registry.getApiKeyAndHeaders(model));
	return auth?.ok ? { baseUrl: auth.baseUrl ?? model?.baseUrl, apiKey: auth.apiKey } : {};
}
