// Keeps a session's task going when its model fails. tiller/auto and each child install it alike.
//
// A layer (`watch.ts`) sees how each request ends. A fault goes on record, and if another model
// can answer, the failed reply is left out of the context and the run goes on without Pi's wait.
import { type Api, type AssistantMessage, isRetryableAssistantError, type Model } from "@earendil-works/pi-ai";
import { type ExtensionAPI, type ExtensionContext, SettingsManager } from "@earendil-works/pi-coding-agent";
import { authorOf } from "../branch/entries.ts";
import { giveUpCauseOf } from "../branch/given-up.ts";
import { formatModelId, type ModelId, sameModel } from "../config/model-ref.ts";
import { addStreamLayer } from "../host/stream.ts";
import { providerErrorInSummary } from "../host/summary-error.ts";
import { asHandedOver, asLastFailure, asRefused } from "./failed-reply.ts";
import { faultOf, isContentRefusal, withoutJson } from "./fault.ts";
import type { Fault, Objection } from "./reasons.ts";
import { isSpare, type Needs, type Selection, type Shared } from "./select.ts";
import { type Ending, watchRequest } from "./watch.ts";

/** The side of a session that chooses its models. */
export interface Chooser {
	/** The parent's registry, which holds the logins. */
	registry(ctx: ExtensionContext): Needs["registry"];
	watches(model: ModelId, ctx: ExtensionContext): boolean;
	/** False while the user has picked the model by hand. Its faults are then only recorded. */
	mayMove(ctx: ExtensionContext): boolean;
	/** The model that would answer now, given these outages. */
	select(ctx: ExtensionContext, outage: Needs["outage"]): Promise<Selection>;
	/** Called when the task goes on with this selection, before Pi decides whether to compact. */
	onMove?(selection: Selection): Promise<void>;
}

export interface Failover {
	/** What this task's failures and the shared record hold against a model. */
	outage: Needs["outage"];
	/** The fault of the last request, if it had one. */
	lastFault(): { model: ModelId; fault: Fault } | undefined;
	/** Takes on a failed summary, which no layer sees. Resolves to whether another model is next. */
	moveFromSummary(model: ModelId, report: string, ctx: ExtensionContext): Promise<boolean>;
}

export function installFailover(pi: ExtensionAPI, shared: Shared, chooser: Chooser): Failover {
	/** Held against a model until the task ends, so that two failing models cannot alternate forever. */
	const failures = new Map<string, { kind: "failed" | "resting"; fault: Fault }>();
	/** How the request in flight ended at the provider. Absent if it was cut, or never got there. */
	let ending: Ending | undefined;
	let lastFault: ReturnType<Failover["lastFault"]>;
	let retries = 0;
	let stopContinuing: (() => void) | undefined;

	const settings = () => SettingsManager.inMemory(pi.getSettings());
	const outage = (model: ModelId) => failures.get(formatModelId(model)) ?? shared.outages.against(model);

	async function hasSpare(model: Model<Api>, ctx: ExtensionContext): Promise<boolean> {
		const ifItFailed: Objection = { kind: "failed", fault: { kind: "silent", detail: "" } };
		const outageThen = (other: ModelId) => (sameModel(other, model) ? ifItFailed : outage(other));
		return chooser.mayMove(ctx) && isSpare(await chooser.select(ctx, outageThen), model);
	}

	addStreamLayer(pi, {
		position: "provider",
		wants: chooser.watches,
		async *stream(request, send) {
			const [{ model, ctx }, sentAt] = [request, Date.now()];
			yield* watchRequest(request, send, {
				guard: await shared.models.quota(chooser.registry(ctx)),
				idleMs: settings().getHttpIdleTimeoutMs(),
				providerRetries: settings().getProviderRetrySettings().maxRetries,
				hasSpare: () => hasSpare(model, ctx),
				onEnd(reply, seen) {
					ending = seen;
					if (seen.fault || reply.stopReason === "error") return;
					shared.outages.recordAnswer(model, sentAt);
					failures.delete(formatModelId(model));
					retries = 0;
				},
			});
		},
	});

	async function faultBehind(
		reply: AssistantMessage,
		seen: Ending | undefined,
		ctx: ExtensionContext,
	): Promise<Fault | undefined> {
		const cause = giveUpCauseOf(reply);
		if (cause) return cause === "empty" ? { kind: "empty", detail: "" } : undefined;
		if (seen?.hadResponse) return seen.fault;
		// Pi resolves a login before it calls the provider, so a failed refresh leaves no response.
		const model = chooser.registry(ctx).find(reply.provider, reply.model);
		const auth = model && (await chooser.registry(ctx).getApiKeyAndHeaders(model));
		return auth?.ok === false ? { kind: "login", detail: withoutJson(auth.error) } : seen?.fault;
	}

	function record(model: ModelId, fault: Fault): void {
		lastFault = { model, fault };
		shared.outages.record(model, fault);
	}

	/** Whether Pi would retry this reply. Once its retries are used up, no model gets a second try. */
	function countRetry(reply: AssistantMessage): boolean {
		const { enabled, maxRetries } = settings().getRetrySettings();
		if (!enabled || !isRetryableAssistantError(reply)) return false;
		if (retries++ < maxRetries) return true;
		for (const failure of failures.values()) failure.kind = "failed";
		return false;
	}

	/** Resolves to whether the task goes on with another model. */
	async function moveOn(model: ModelId, fault: Fault, wouldRetry: boolean, ctx: ExtensionContext) {
		failures.set(formatModelId(model), { kind: wouldRetry ? "resting" : "failed", fault });
		const next = await chooser.select(ctx, outage);
		// A doubtful model is still better than giving up, but not better than Pi's retry.
		const isWorthTrying = !wouldRetry && next.chosen && next.despite[0]?.kind !== "failed";
		if (!isWorthTrying && !isSpare(next, chooser.registry(ctx).find(model.provider, model.id))) return false;
		retries = 0;
		await chooser.onMove?.(next);
		return true;
	}

	/** Pi rebuilds the context for each of these handlers, so they exist only after a fault. */
	function continueRun(): void {
		stopContinuing?.();
		stopContinuing = pi.on("agent_before_settle", ({ outcome, entries, context }) => {
			stopContinuing?.();
			return outcome === "error" && context.canContinue ? { entries, continue: true } : undefined;
		});
	}

	pi.on("message_end", async ({ message }, ctx) => {
		if (message.role === "user") forgetTask();
		if (message.role !== "assistant") return undefined;
		const [model, seen] = [authorOf(message), ending];
		[ending, lastFault] = [undefined, undefined];
		stopContinuing?.();
		if (message.stopReason !== "error" || !chooser.watches(model, ctx)) return undefined;
		const fault = await faultBehind(message, seen, ctx);
		if (fault) record(model, fault);
		if (!chooser.mayMove(ctx)) return undefined;
		if (!fault) return seen && isContentRefusal(message) ? { message: asRefused(message) } : undefined;

		const wouldRetry = countRetry(message);
		if (!(await moveOn(model, fault, wouldRetry, ctx))) {
			return wouldRetry ? undefined : { message: asLastFailure(message, fault) };
		}
		// Left in, the failed reply would make Pi start on a queued message and drop this task.
		const stop = pi.on("turn_end", ({ entries, messageEntryId }) => {
			stop();
			return { entries: [...entries, { type: "context_edit", targetId: messageEntryId, replacement: null }] };
		});
		continueRun();
		return { message: asHandedOver(message, fault) };
	});

	function forgetTask(): void {
		stopContinuing?.();
		failures.clear();
		retries = 0;
	}
	pi.on("agent_settled", forgetTask);

	return {
		outage,
		lastFault: () => lastFault,
		async moveFromSummary({ provider, id }, report, ctx) {
			const errorMessage = providerErrorInSummary(report);
			const fault = errorMessage && faultOf({ stopReason: "error", errorMessage });
			if (!fault) return false;
			record({ provider, id }, fault);
			if (!(await moveOn({ provider, id }, fault, false, ctx))) return false;
			continueRun();
			return true;
		},
	};
}
