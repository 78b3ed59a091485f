// Keeps a session's task going when its model fails. tiller/auto and each child install it alike.
//
// `watch.ts` sees how each request ends, and a fault goes on record. If another model can answer,
// a failed reply is left out of the context and the run goes on without Pi's wait, and a failed
// summary is sent to that model in its place.
import type { Api, AssistantMessage, Model } from "@earendil-works/pi-ai";
import { type ExtensionAPI, type ExtensionContext, SettingsManager } from "@earendil-works/pi-coding-agent";
import { authorOf } from "../branch/entries.ts";
import { giveUpCauseOf } from "../branch/given-up.ts";
import { formatModelId, type ModelId, sameModel } from "../config/model-ref.ts";
import { bringsRetry, reworded } from "../host/error-words.ts";
import { addStreamLayer, type ModelRequest, type ReplyEvents, type Send } from "../host/stream.ts";
import { streamSummariesThrough } from "../host/summaries.ts";
import { withoutJson } from "./fault.ts";
import { explain, type Fault, faultWords, type Objection } from "./reasons.ts";
import type { UsableModel } from "./resolve.ts";
import { isSpare, type Needs, type Selection, type Shared } from "./select.ts";
import { type Ending, watchRequest } from "./watch.ts";

const REFUSED = "The provider refused the content, so no other model was asked";

/** The side of a session that chooses its models. */
export interface Chooser {
	/** The parent's registry, which holds the logins. */
	registry(ctx: ExtensionContext): Needs["registry"];
	watches(model: ModelId, ctx: ExtensionContext): boolean;
	/** False while the user has picked the model by hand. Its faults are then only recorded. */
	mayMove(ctx: ExtensionContext): boolean;
	/** The model that would answer now, given these outages. */
	select(ctx: ExtensionContext, outage: Needs["outage"]): Promise<Selection>;
	/** Called when the work goes on with this selection, before Pi decides whether to compact. */
	onMove(move: Move, ctx: ExtensionContext): Promise<void> | void;
}

export interface Move {
	failed: { kind: "failed"; model: ModelId; fault: Fault };
	next: Selection & { chosen: UsableModel };
	/** Replaces the error that the failed reply shows. Absent when a summary failed. */
	setError?(text: string): void;
}

export interface Failover {
	/** What this task's failures and the shared record hold against a model. */
	outage: Needs["outage"];
	/** The fault of the last reply, if it had one. */
	lastFault(): Move["failed"] | undefined;
}

export function installFailover(pi: ExtensionAPI, shared: Shared, chooser: Chooser): Failover {
	/** Held against a model until the task ends, so that two failing models cannot alternate forever. */
	const failures = new Map<string, { kind: "failed" | "resting"; fault: Fault }>();
	/** How the last request ended at the provider. Absent if it was cut, or never got there. */
	let ending: Ending | undefined;
	let lastFault: Move["failed"] | undefined;
	let retries = 0;
	let stopContinuing: (() => void) | undefined;

	const settings = () => SettingsManager.inMemory(pi.getSettings());
	const outage = (model: ModelId) => failures.get(formatModelId(model)) ?? shared.outages.against(model);

	async function hasSpare(model: Model<Api>, ctx: ExtensionContext): Promise<boolean> {
		const ifItFailed: Objection = { kind: "failed", fault: { kind: "silent", detail: "" } };
		const outageThen = (other: ModelId) => (sameModel(other, model) ? ifItFailed : outage(other));
		return chooser.mayMove(ctx) && isSpare(await chooser.select(ctx, outageThen), model);
	}

	async function* watched(request: ModelRequest, send: Send): ReplyEvents {
		const [{ model, ctx }, sentAt] = [request, Date.now()];
		yield* watchRequest(request, send, {
			guard: await shared.quota(chooser.registry(ctx)),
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
	}

	function takeEnding(): Ending | undefined {
		const seen = ending;
		ending = undefined;
		return seen;
	}

	/** Pi resolves a login before it calls the provider, so no stream sees a failed refresh. */
	async function loginFault({ provider, id }: ModelId, ctx: ExtensionContext): Promise<Fault | undefined> {
		const model = chooser.registry(ctx).find(provider, id);
		const auth = model && (await chooser.registry(ctx).getApiKeyAndHeaders(model));
		return auth?.ok === false ? { kind: "login", detail: withoutJson(auth.error) } : undefined;
	}

	async function faultBehind(reply: AssistantMessage, seen: Ending | undefined, ctx: ExtensionContext) {
		const cause = giveUpCauseOf(reply);
		if (cause) return cause === "empty" ? ({ kind: "empty", detail: "" } as const) : undefined;
		return seen?.hadResponse ? seen.fault : ((await loginFault(authorOf(reply), ctx)) ?? seen?.fault);
	}

	/** Whether Pi would retry this reply. Once its retries are used up, no model gets a second try. */
	function countRetry({ errorMessage = "" }: AssistantMessage): boolean {
		const { enabled, maxRetries } = settings().getRetrySettings();
		if (!enabled || !bringsRetry(errorMessage)) return false;
		if (retries++ < maxRetries) return true;
		for (const failure of failures.values()) failure.kind = "failed";
		return false;
	}

	/** Puts the fault on record, and resolves to the model with which the work goes on, if any. */
	async function moveOn(
		{ provider, id }: ModelId,
		fault: Fault,
		ctx: ExtensionContext,
		{ wouldRetry = false, setError }: { wouldRetry?: boolean; setError?: Move["setError"] } = {},
	): Promise<UsableModel | undefined> {
		const model = { provider, id };
		shared.outages.record(model, fault);
		if (!chooser.mayMove(ctx)) return undefined;
		failures.set(formatModelId(model), { kind: wouldRetry ? "resting" : "failed", fault });
		const next = await chooser.select(ctx, outage);
		const { chosen, despite } = next;
		// A doubtful model is still better than giving up, but not better than Pi's retry.
		const isWorthTrying = !wouldRetry && despite[0]?.kind !== "failed";
		if (!chosen || !(isWorthTrying || isSpare(next, chooser.registry(ctx).find(provider, id)))) return undefined;
		retries = 0;
		await chooser.onMove({ failed: { kind: "failed", model, fault }, next: { ...next, chosen }, setError }, ctx);
		return chosen;
	}

	/** Pi rebuilds the context for each of these handlers, so they exist only after a fault. */
	function continueRun(): void {
		// Left in, the failed reply would make Pi start on a queued message and drop this task.
		const stop = pi.on("turn_end", ({ entries, messageEntryId }) => {
			stop();
			return { entries: [...entries, { type: "context_edit", targetId: messageEntryId, replacement: null }] };
		});
		stopContinuing = pi.on("agent_before_settle", ({ outcome, entries, context }) => {
			stopContinuing?.();
			return outcome === "error" && context.canContinue ? { entries, continue: true } : undefined;
		});
	}

	/** Resolves to the reply as its reader should see it. */
	async function afterFailed(reply: AssistantMessage, seen: Ending | undefined, ctx: ExtensionContext) {
		const [model, error] = [authorOf(reply), reply.errorMessage ?? ""];
		const fault = await faultBehind(reply, seen, ctx);
		if (!fault) {
			const isRefused = seen?.isRefusal && chooser.mayMove(ctx);
			return isRefused ? reworded(reply, [`${REFUSED}: ${withoutJson(error)}`, `${REFUSED}.`]) : reply;
		}
		lastFault = { kind: "failed", model, fault };
		const wouldRetry = countRetry(reply);
		const wordings = [fault.detail, `The model ${faultWords(fault)}.`];
		if (await moveOn(model, fault, ctx, { wouldRetry, setError: (text) => wordings.unshift(text) })) {
			continueRun();
			return reworded(reply, wordings);
		}
		if (wouldRetry || !chooser.mayMove(ctx)) return reply;
		const barer = [fault, { ...fault, status: undefined }, { kind: fault.kind, detail: "" }];
		const explained = barer.map((fault) => explain({ kind: "failed", model, fault }));
		return reworded(reply, explained, bringsRetry(error));
	}

	async function summaryWriter(ctx: ExtensionContext): Promise<Model<Api> | undefined> {
		let writer = chooser.mayMove(ctx) ? (await chooser.select(ctx, outage)).chosen : undefined;
		while (writer) {
			const fault = await loginFault(writer.ref, ctx);
			if (!fault) break;
			writer = await moveOn(writer.ref, fault, ctx);
		}
		return writer?.model;
	}

	/** Pi chooses a model once for a summary, which can take several requests. */
	async function* summarize(request: ModelRequest, send: Send): ReplyEvents {
		const { ctx, options } = request;
		const { chosen } = await chooser.select(ctx, outage);
		const spare = chosen && !sameModel(chosen.ref, request.model) ? chosen : undefined;
		const toSpare: Send = (it) => chooser.registry(ctx).streamSimple(it.model, it.context, it.options);
		const events = spare ? watched(redirected(request, spare), toSpare) : watched(request, send);
		for await (const event of events) {
			if (event.type !== "done" && event.type !== "error") continue;
			const fault = takeEnding()?.fault;
			const next = fault && !options.signal?.aborted && (await moveOn(spare?.ref ?? request.model, fault, ctx));
			return next ? yield* summarize(request, send) : yield event;
		}
	}

	function forgetTask(): void {
		stopContinuing?.();
		failures.clear();
		retries = 0;
	}

	addStreamLayer(pi, { position: "provider", wants: chooser.watches, stream: watched });
	streamSummariesThrough(pi, summaryWriter, summarize);
	pi.on("message_end", async ({ message }, ctx) => {
		if (message.role === "user") forgetTask();
		if (message.role !== "assistant") return undefined;
		const seen = takeEnding();
		lastFault = undefined;
		stopContinuing?.();
		if (message.stopReason !== "error" || !chooser.watches(authorOf(message), ctx)) return undefined;
		return { message: await afterFailed(message, seen, ctx) };
	});
	pi.on("agent_settled", forgetTask);
	return { outage, lastFault: () => lastFault };
}

/** The same request for another model. The first one's key and headers must not go along. */
function redirected(request: ModelRequest, { model, ref }: UsableModel): ModelRequest {
	const { signal, sessionId, cacheRetention, timeoutMs, maxRetries, onPayload } = request.options;
	const reasoning = ref.thinking === "off" ? undefined : ref.thinking;
	const options = { signal, sessionId, cacheRetention, timeoutMs, maxRetries, onPayload, reasoning };
	return { ...request, model, options };
}
