import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { authorOf } from "../branch/entries.ts";
import { formatModelId, type ModelId } from "../config/model-ref.ts";
import { providerFault, summaryFault } from "../models/fault.ts";
import { addNote } from "../ui/notes.ts";
import type { Outages } from "./outages.ts";
import { isAuto } from "./route-state.ts";

export interface Failover {
	noteRequest(model: ModelId | undefined, isSummary: boolean): void;
	noteFailure(reply: AssistantMessage): void;
}

/** Rests a model that fails at the provider, and keeps the task going for as long as `hasSpare` finds another. */
export function installFailover(
	pi: ExtensionAPI,
	outages: Outages,
	hasSpare: (ctx: ExtensionContext) => Promise<boolean>,
): Failover {
	let stopWatching: (() => void) | undefined;
	let summarizer: ModelId | undefined;
	/** A fault has rested a model, and the task has made no request since. */
	let isCutShort = false;

	function rest(model: ModelId, fault: string): void {
		outages.record(model, fault);
		isCutShort = true;
		// Pi gives up after a few retries, and makes none for a 402 or a usage limit.
		stopWatching ??= pi.on("agent_before_settle", async ({ outcome, entries }, ctx) => {
			const failed = ctx.sessionManager.getBranch().findLast((entry) => entry.type === "message");
			if (outcome !== "error" || !isCutShort || failed?.message.role !== "assistant") return undefined;
			if (!(await hasSpare(ctx))) return undefined;
			return {
				entries: [...entries, { type: "context_edit", targetId: failed.id, replacement: null }],
				continue: true,
			};
		});
	}

	// Pi routes a compaction once, so the next model gets the next try.
	pi.on("session_compact_failed", ({ reason, errorMessage = "" }, ctx) => {
		const fault = summaryFault(errorMessage);
		if (!fault || !summarizer || !isAuto(ctx)) return;
		rest(summarizer, fault);
		if (reason === "manual") outages.settle();
		addNote(pi, ctx, { kind: "fallback", text: `${formatModelId(summarizer)} failed to write the summary, and rests` });
	});

	pi.on("agent_settled", () => {
		isCutShort = false;
		outages.settle();
		stopWatching?.();
		stopWatching = undefined;
	});

	return {
		noteRequest(model, isSummary) {
			if (isSummary) summarizer = model;
			else isCutShort = false;
		},
		noteFailure(reply) {
			const fault = providerFault(reply);
			if (fault) rest(authorOf(reply), fault);
		},
	};
}
