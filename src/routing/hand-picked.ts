// A model that the user picked is never overridden. They are told once when their config names
// another: for planning, when it fails, and when its quota runs low.
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { formatModelId, formatModelRef, type ModelId, type ModelRef, sameModel } from "../config/model-ref.ts";
import type { RoutingConfig } from "../config/routing.ts";
import type { Failover } from "../models/failover.ts";
import { briefly, fitLine, type PassedOver } from "../models/reasons.ts";
import type { Shared } from "../models/select.ts";
import { classify } from "../task/classify.ts";
import { say } from "../ui/say.ts";
import { isAuto } from "./route-state.ts";

/** The model after this one in a role's list, or its pool's fallback, or one before it. */
export function spareFor(model: ModelId, { roles, pools }: RoutingConfig): ModelRef | undefined {
	const isIt = (other: ModelId) => sameModel(other, model);
	const lists = Object.values(roles ?? {}).filter((list) => list.some(isIt));
	return [
		...lists.flatMap((list) => list.slice(list.findIndex(isIt))),
		...pools.filter(({ managedModels }) => managedModels.some(isIt)).map(({ fallbackModel }) => fallbackModel),
		...lists.flat(),
	].find((other) => !isIt(other));
}

export function adviseOnHandPicked(pi: ExtensionAPI, config: () => RoutingConfig, shared: Shared, failover: Failover) {
	const told = new Set<string>();
	let isShutDown = false;

	function nameSpare(ctx: ExtensionContext, reason: PassedOver, spare: ModelRef | undefined): void {
		const topic = `${reason.kind} ${formatModelId(reason.model)}`;
		if (!spare || told.has(topic)) return;
		told.add(topic);
		const cause = briefly(reason, "its role");
		say(ctx, `tiller: ${fitLine((name) => `${name(reason.model)} ${cause}; your spare is ${name(spare)}`)}`);
	}

	/** Nothing waits for this, since the request goes out whatever the quota is. */
	async function checkQuota(ctx: ExtensionContext): Promise<void> {
		const model = isAuto(ctx) ? undefined : ctx.model;
		const guard = model && (await shared.quota(ctx.modelRegistry));
		const diversion = model && (await guard?.check(model, { freshness: "recent" }));
		if (!diversion || isShutDown) return;
		nameSpare(ctx, { kind: "quota", diversion, model: { provider: model.provider, id: model.id } }, diversion.fallback);
	}

	pi.on("agent_start", (_event, ctx) => void checkQuota(ctx));
	pi.on("agent_settled", (_event, ctx) => {
		const failed = isAuto(ctx) ? undefined : failover.lastFailure();
		if (failed) nameSpare(ctx, failed, spareFor(failed.model, config()));
		else void checkQuota(ctx);
	});
	pi.on("session_shutdown", () => {
		isShutDown = true;
	});
}

/** Says so, and returns true, if this message is planning and the plan role names another model. */
export function adviseOnPlanning(text: string, { roles }: RoutingConfig, ctx: ExtensionContext): boolean {
	const { model } = ctx;
	const plan = roles?.plan ?? [];
	if (!model || !plan[0] || isAuto(ctx) || plan.some((ref) => sameModel(ref, model))) return false;
	if (classify(text).work !== "plan") return false;
	say(ctx, `tiller: this looks like planning; your plan role is ${formatModelRef(plan[0])}`);
	return true;
}
