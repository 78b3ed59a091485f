// Finds a moment for one-time set-up: while the parent waits for its model.
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

/** Pi has no event for a request having left. Node's `fetch` announces it here. */
const BODY_SENT = "undici:request:bodySent";

/** Runs `work` once. Any earlier it would delay the request, and any later the reply. */
export function whileNextRequestIsInFlight(pi: ExtensionAPI, work: () => void): void {
	const subscriptions = [
		pi.on("before_provider_request", () => {
			unsubscribe(BODY_SENT, start);
			subscribe(BODY_SENT, start);
		}),
		// A provider that does not use `fetch` gives no sign before its response.
		pi.on("after_provider_response", start),
		pi.on("session_shutdown", stop),
	];
	function stop(): void {
		unsubscribe(BODY_SENT, start);
		for (const end of subscriptions) end();
	}
	function start(): void {
		stop();
		setImmediate(work);
	}
}
