// Decides when a quota source is asked, and keeps its latest reading.
import { setTimeout as delay } from "node:timers/promises";
import type { Reading } from "./reading.ts";
import { faultIn, isStale } from "./verdict.ts";

export const DEFAULT_TIMING = {
	/** A gateway waits up to 12 s for its vendors. */
	timeoutMs: 15_000,
	/** A reading older than this is refreshed when it is used. */
	reuseMs: 30_000,
	/** How long a source that failed last time gets to show that it has recovered. */
	graceMs: 300,
	/** A gateway serves its old copy while it refreshes, so a stale reply is read again after these waits. */
	rereadMs: [300, 700, 1500, 2500],
	/** Between uses, readings are refreshed this often, so that a pause doesn't end in a wait… */
	pollMs: 2 * 60_000,
	/** …until the pause has lasted this long. */
	idleMs: 30 * 60_000,
};
export type Timing = typeof DEFAULT_TIMING;

/** Keeps one source's latest reading, with at most one request in flight. Nothing here rejects. */
export interface Poller {
	fresh(): Promise<Reading>;
	/** Waits for the source only when there is no reading yet, or a good one has gone stale. */
	recent(): Promise<Reading>;
	dispose(): void;
}

const STOPPED: Reading = { unreadable: "the quota guard has stopped" };

export function createPoller(read: (signal: AbortSignal) => Promise<Reading>, timing: Timing): Poller {
	let last: { reading: Reading; at: number } | undefined;
	let flight: { reading: Promise<Reading>; stop(outcome: Reading): void } | undefined;
	let poll: NodeJS.Timeout | undefined;
	let usedAt = 0;
	let disposed = false;

	async function readUntilCurrent(signal: AbortSignal): Promise<Reading> {
		// A source that has just stayed stale through all the waits is not waited for again.
		const staysStale = last && isStale(last.reading, last.at) && Date.now() - last.at < timing.pollMs;
		let reading = await read(signal);
		for (const wait of staysStale ? [] : timing.rereadMs) {
			if (!isStale(reading)) break;
			await delay(wait, undefined, { signal });
			reading = await read(signal);
		}
		return reading;
	}

	function fresh(): Promise<Reading> {
		if (disposed) return Promise.resolve(STOPPED);
		if (flight) return flight.reading;
		const request = new AbortController();
		const { promise, resolve } = Promise.withResolvers<Reading>();
		const stop = (reading: Reading) => {
			if (request.signal.aborted) return;
			request.abort();
			clearTimeout(deadline);
			flight = undefined;
			last = { reading, at: Date.now() };
			resolve(reading);
		};
		const silence = { unreadable: `no answer within ${timing.timeoutMs / 1000} s` };
		const deadline = setTimeout(stop, timing.timeoutMs, silence).unref();
		flight = { reading: promise, stop };
		readUntilCurrent(request.signal).then(stop, () => stop({ unreadable: "the source could not be asked" }));
		return promise;
	}

	function keepWarm(): void {
		usedAt = Date.now();
		poll ??= setInterval(() => {
			if (Date.now() - usedAt < timing.idleMs) return void fresh();
			clearInterval(poll);
			poll = undefined;
		}, timing.pollMs).unref();
	}

	async function recent(): Promise<Reading> {
		if (disposed) return STOPPED;
		keepWarm();
		if (!last) return fresh();
		const { reading, at } = last;
		const failed = faultIn(reading, at) !== undefined;
		if (!failed && faultIn(reading)) return fresh();
		if (flight || Math.abs(Date.now() - at) < timing.reuseMs) return reading;
		const next = fresh();
		return failed ? Promise.race([next, delay(timing.graceMs, reading, { ref: false })]) : reading;
	}

	function dispose(): void {
		disposed = true;
		clearInterval(poll);
		flight?.stop(STOPPED);
	}

	return { fresh, recent, dispose };
}
