// Asks a pool's source for a reading, with the provider's key where the source needs one.
import type { ModelRegistry } from "@earendil-works/pi-coding-agent";
import type { QuotaPool } from "../config/quota.ts";
import { getJson } from "./get-json.ts";
import type { Reading } from "./reading.ts";
import { deepseekUrl, readDeepseek } from "./sources/deepseek.ts";
import { readGateway } from "./sources/gateway.ts";
import { cachedTime } from "./sources/gateway-cache.ts";
import { openrouterUrl, readOpenrouter } from "./sources/openrouter.ts";

/** The part of Pi's registry that holds providers' keys. A gateway or headers pool never uses it. */
export type Keys = Pick<ModelRegistry, "getAll" | "getApiKeyAndHeaders">;

const KEYED_SOURCES = {
	deepseek: { url: deepseekUrl, read: readDeepseek },
	openrouter: { url: openrouterUrl, read: readOpenrouter },
};

export async function readPool(
	pool: Exclude<QuotaPool, { source: "headers" }>,
	keys: Keys,
	signal: AbortSignal,
): Promise<Reading> {
	if (pool.source === "gateway") {
		const { endpoint, plan, cachePath } = pool;
		const reply = await getJson(endpoint, signal);
		if ("unreadable" in reply) return reply;
		return readGateway(reply.json, plan, async (account) =>
			cachePath ? cachedTime(cachePath, account, plan.windows, signal) : undefined,
		);
	}
	// Resolved as for a model request. Pi's error is dropped, since it may quote the key or its command.
	const model = keys.getAll().find(({ provider }) => provider === pool.provider);
	const auth = model && (await keys.getApiKeyAndHeaders(model));
	if (!auth?.ok || !auth.apiKey) return { unreadable: `there is no key for the provider "${pool.provider}"` };
	const baseUrl = auth.baseUrl ?? model?.baseUrl;
	if (!baseUrl || !URL.canParse(baseUrl)) return { unreadable: `the provider "${pool.provider}" has no base URL` };
	const source = KEYED_SOURCES[pool.source];
	const reply = await getJson(source.url(baseUrl), signal, auth.apiKey);
	return "unreadable" in reply ? reply : source.read(reply.json);
}
