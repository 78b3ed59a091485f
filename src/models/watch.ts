// Watches one request at the provider: its status, its quota readings, its silence and its ending.
import { setTimeout as sleep } from "node:timers/promises";
import type { AssistantMessage, ProviderResponse, SimpleStreamOptions } from "@earendil-works/pi-ai";
import type { ModelRequest, ReplyEvents, Send } from "../host/stream.ts";
import type { QuotaGuard } from "../quota/guard.ts";
import { faultOf, isContentRefusal, responseIn } from "./fault.ts";
import type { Fault } from "./reasons.ts";

/** A wait this short costs less than the prompt cache that a move would lose. */
const LONGEST_WAIT_MS = 5000;

export interface Ending {
	fault?: Fault;
	isRefusal: boolean;
	hadResponse: boolean;
}

export interface Watch {
	guard?: QuotaGuard;
	/** Pi's idle timeout. 0 turns it off. */
	idleMs: number;
	/** The retries that Pi's settings allow inside one request. A spare makes them needless. */
	providerRetries?: number;
	hasSpare(): Promise<boolean>;
	/** Called once, unless the request is aborted or a layer above cuts it. */
	onEnd(reply: AssistantMessage, ending: Ending): void;
}

export async function* watchRequest(request: ModelRequest, send: Send, watch: Watch, mayWait = true): ReplyEvents {
	const { model, options } = request;
	const silence = new AbortController();
	let response: ProviderResponse | undefined;
	const watched: SimpleStreamOptions = {
		...options,
		signal: AbortSignal.any([silence.signal, ...(options.signal ? [options.signal] : [])]),
		maxRetries: watch.providerRetries && (await watch.hasSpare()) ? 0 : options.maxRetries,
		onResponse(received, from) {
			observe(received);
			return options.onResponse?.(received, from);
		},
		onProviderStreamEvent(event, from) {
			const wrapped = responseIn(event);
			if (wrapped) observe(wrapped);
			watch.guard?.observeEvent(model, event);
			return options.onProviderStreamEvent?.(event, from);
		},
	};
	// Pi's own timer counts bytes, so keep-alive comments hold it off. This one counts events.
	const giveUp = async () => (await watch.hasSpare()) && silence.abort();
	const idle = watch.idleMs > 0 ? setTimeout(giveUp, watch.idleMs) : undefined;

	function observe(received: ProviderResponse): void {
		response = received;
		watch.guard?.observe(model, received.headers);
	}

	function faultIn(reply: AssistantMessage): Fault | undefined {
		if (reply.stopReason === "aborted") return { kind: "silent", detail: `nothing for ${watch.idleMs / 1000} s` };
		return reply.stopReason === "error" ? faultOf(reply, response) : undefined;
	}

	try {
		for await (const event of send({ ...request, options: watched })) {
			if ((event.type !== "done" && event.type !== "error") || options.signal?.aborted) {
				idle?.refresh();
				yield event;
				continue;
			}
			clearTimeout(idle);
			const reply = event.type === "done" ? event.message : event.error;
			const fault = faultIn(reply);
			const wait = fault?.status === 429 && fault.resetsAt ? fault.resetsAt - Date.now() : Number.NaN;
			if (mayWait && wait <= LONGEST_WAIT_MS && (await watch.hasSpare())) {
				await sleep(Math.max(0, wait), undefined, { signal: options.signal });
				return yield* watchRequest(request, send, watch, false);
			}
			watch.onEnd(reply, { fault, isRefusal: isContentRefusal(reply, response), hadResponse: response !== undefined });
			if (fault?.kind !== "silent") return yield event;
			const errorMessage = `The provider sent ${fault.detail}.`;
			return yield { type: "error", reason: "error", error: { ...reply, stopReason: "error", errorMessage } };
		}
	} finally {
		clearTimeout(idle);
	}
}
