// Connects the quota guard to Pi's providers and their keys.
import type { ModelRegistry } from "@earendil-works/pi-coding-agent";
import type { QuotaPool } from "../config/quota.ts";
import { createQuotaGuard, type QuotaGuard } from "../quota/guard.ts";

export function guardFor(pools: QuotaPool[], registry: ModelRegistry): QuotaGuard {
	return createQuotaGuard(pools, { credentials: (provider) => credentialsOf(provider, registry) });
}

/** Resolved as for a model request, so the key goes where the provider's own requests take it. */
async function credentialsOf(provider: string, registry: ModelRegistry) {
	const model = registry.getAll().find((model) => model.provider === provider);
	const auth = model && (await registry.getApiKeyAndHeaders(model));
	return auth?.ok ? { baseUrl: auth.baseUrl ?? model?.baseUrl, apiKey: auth.apiKey } : {};
}
