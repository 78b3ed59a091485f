import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { ConfigFile } from "../config/config-file.ts";
import { formatModelRef, sameModel } from "../config/model-ref.ts";
import type { Roles, RoutingConfig } from "../config/routing.ts";
import { lazy } from "../lazy.ts";
import type { Models } from "../models/install.ts";
import { say } from "../ui/say.ts";
import { AUTO, answeringModel, isAuto, type RouteState } from "./route-state.ts";
import type { Router } from "./router.ts";

const loadClassifier = lazy(() => import("../task/classify.ts"));

/** Registers `tiller/auto` when there are roles, and returns its router. */
export function installRouting(pi: ExtensionAPI, routing: ConfigFile<RoutingConfig>, { quota }: Models) {
	const { roles } = routing.config;
	pi.on("after_provider_response", async ({ headers }, ctx) => {
		const guard = await quota(ctx.modelRegistry);
		const model = guard && answeringModel(ctx);
		if (model) guard.observe(model, headers);
	});
	if (!roles) return undefined;

	const router: () => Promise<Router> = lazy(async () => (await import("./router.ts")).createRouter(pi, roles, quota));
	pi.registerVirtualModel<RouteState>({
		...AUTO,
		name: "Auto",
		route: async (request, ctx) => (await router()).route(request, ctx),
	});

	pi.on("message_end", async ({ message }, ctx) => {
		// A failure of routing itself is recorded under our own name, and is no provider's fault.
		const failed = message.role === "assistant" && message.stopReason === "error" && message.provider !== AUTO.provider;
		if (failed && isAuto(ctx)) (await router()).noteFailure(message);
	});

	const readQuotaAhead = async (_event: unknown, ctx: ExtensionContext) => {
		const guard = isAuto(ctx) ? await quota(ctx.modelRegistry) : undefined;
		for (const model of Object.values(roles).flat()) guard?.warm(model);
	};
	pi.on("session_start", readQuotaAhead);
	pi.on("model_select", readQuotaAhead);

	adviseOnPlanning(pi, roles);
	return router;
}

/** A model that the user picked is never overridden. They are told once when their own roles name another. */
function adviseOnPlanning(pi: ExtensionAPI, { plan }: Roles): void {
	const stop = pi.on("input", async ({ text, source }, ctx) => {
		const { model } = ctx;
		const [planner] = plan;
		if (source === "extension" || !model || !planner || isAuto(ctx) || plan.some((ref) => sameModel(ref, model)))
			return;
		if ((await loadClassifier()).classify(text).work !== "plan") return;
		stop();
		say(
			ctx,
			`pi-tiller: this looks like planning, and your plan role is ${formatModelRef(planner)}. Staying on ${model.id}.`,
		);
	});
}
