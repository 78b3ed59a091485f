// Asks a pool's source for a reading, with the provider's key where the source needs one.
import type { QuotaPool } from "../config/quota.ts";
import { getJson } from "./get-json.ts";
import type { Reading } from "./reading.ts";
import { deepseekUrl, readDeepseek } from "./sources/deepseek.ts";
import { readGateway } from "./sources/gateway.ts";
import { cachedTime } from "./sources/gateway-cache.ts";
import { openrouterUrl, readOpenrouter } from "./sources/openrouter.ts";

export interface QuotaHost {
	/** A provider's configured base URL and its own key. Never asked for a gateway or headers pool. */
	credentials(provider: string): Promise<{ baseUrl?: string; apiKey?: string } | undefined>;
	/** Defaults to `Date.now`. */
	now?(): number;
}

const KEYED_SOURCES = {
	deepseek: { url: deepseekUrl, read: readDeepseek },
	openrouter: { url: openrouterUrl, read: readOpenrouter },
};

export async function readPool(
	pool: Exclude<QuotaPool, { source: "headers" }>,
	host: Required<QuotaHost>,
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
	// The host's error is dropped, since it may quote the command or the text that holds the key.
	const { baseUrl, apiKey } = (await host.credentials(pool.provider).catch(() => undefined)) ?? {};
	if (!apiKey) return { unreadable: `there is no key for the provider "${pool.provider}"` };
	if (!baseUrl || !URL.canParse(baseUrl)) return { unreadable: `the provider "${pool.provider}" has no base URL` };
	const source = KEYED_SOURCES[pool.source];
	const reply = await getJson(source.url(baseUrl), signal, apiKey);
	return "unreadable" in reply ? reply : source.read(reply.json, host.now());
}
