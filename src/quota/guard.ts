// The quota guard: says whether a model may be asked, and if not, which one takes its place.
//
// A check goes to each pool that manages the model (`pool-watch.ts`). The pool's reading comes from
// its source (`poller.ts`, `sources/`) or from earlier replies, and `verdict.ts` judges it.
import { addAbortListener } from "node:events";
import { type ModelId, type ModelRef, sameModel } from "../config/model-ref.ts";
import type { QuotaPool } from "../config/quota.ts";
import { DEFAULT_TIMING, type Timing } from "./poller.ts";
import { type Freshness, type PoolReport, watchPool } from "./pool-watch.ts";
import type { Keys } from "./read-pool.ts";
import { readCodexEvent, readHeaders } from "./sources/headers.ts";

export type { PoolReport };

export interface Diversion extends Pick<PoolReport, "reason" | "readable" | "usedPercent"> {
	fallback: ModelRef;
}

export interface CheckOptions {
	/** Defaults to `fresh`. */
	freshness?: Freshness;
	/** Ends this caller's wait, not the shared request: the check rejects with the signal's reason. */
	signal?: AbortSignal;
}

export interface QuotaGuard {
	/** Undefined means go ahead. A model that no pool manages causes no request. */
	check(model: ModelId, options?: CheckOptions): Promise<Diversion | undefined>;
	/** Feeds a reply's headers to the `headers` pools that manage the model. */
	observe(model: ModelId, headers: Record<string, string>): void;
	/** The same for each event of a reply's stream. */
	observeEvent(model: ModelId, event: unknown): void;
	/** One report a pool, in the order configured. Defaults to `fresh`. */
	report(freshness?: Freshness): Promise<PoolReport[]>;
	/** Aborts what is in flight. No request is made afterwards. */
	dispose(): void;
}

export function createQuotaGuard(pools: QuotaPool[], keys: Keys, timing: Partial<Timing> = {}): QuotaGuard {
	const watches = pools.map((pool) => watchPool(pool, keys, { ...DEFAULT_TIMING, ...timing }));
	const watching = (model: ModelId) =>
		watches.filter(({ pool }) => pool.managedModels.some((managed) => sameModel(managed, model)));

	/** A fallback may be managed by another pool, so it is checked in turn. A circle ends before it would close. */
	async function divert(model: ModelId, freshness: Freshness, passed: ModelId[]): Promise<Diversion | undefined> {
		const reports = await Promise.all(watching(model).map((watch) => watch.report(freshness, model)));
		const refused = reports.find(({ allow }) => !allow);
		if (!refused || passed.some((earlier) => sameModel(earlier, refused.pool.fallbackModel))) return undefined;
		const fallback = refused.pool.fallbackModel;
		const reason = `${refused.label}: ${refused.reason}`;
		const further = await divert(fallback, freshness, [...passed, model]);
		const { readable, usedPercent } = refused;
		const diversion = { fallback, reason, readable, usedPercent };
		return further ? { ...diversion, fallback: further.fallback, reason: `${reason}; ${further.reason}` } : diversion;
	}

	return {
		async check(model, { freshness = "fresh", signal } = {}) {
			signal?.throwIfAborted();
			const aborted = Promise.withResolvers<never>();
			const listener = signal && addAbortListener(signal, () => aborted.reject(signal.reason));
			try {
				return await Promise.race([divert(model, freshness, []), aborted.promise]);
			} finally {
				listener?.[Symbol.dispose]();
			}
		},
		observe(model, headers) {
			for (const watch of watching(model)) watch.observe?.(model, readHeaders(headers));
		},
		observeEvent(model, event) {
			if ((event as { type?: unknown } | null)?.type !== "codex.rate_limits") return;
			for (const watch of watching(model)) watch.observe?.(model, readCodexEvent(event));
		},
		report: (freshness = "fresh") => Promise.all(watches.map((watch) => watch.report(freshness))),
		dispose() {
			for (const watch of watches) watch.dispose?.();
		},
	};
}
