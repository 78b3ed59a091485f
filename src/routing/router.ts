import { isDeepStrictEqual } from "node:util";
import type { AssistantMessage } from "@earendil-works/pi-ai";
import {
	type ExtensionAPI,
	type ExtensionContext,
	estimateTokens,
	type ModelRoute,
	type ModelRouteRequest,
	SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { authorOf, isRealReply } from "../branch/entries.ts";
import { formatModelRef } from "../config/model-ref.ts";
import type { Roles } from "../config/routing.ts";
import type { SessionQuota } from "../models/quota.ts";
import { addNote } from "../ui/notes.ts";
import { assignBranch, assignText, type NextAssignment } from "./assign.ts";
import { installFailover } from "./failover.ts";
import { createOutages } from "./outages.ts";
import { listOf, type Pick, pickModel } from "./pick.ts";
import { type RouteState, routeStateOf } from "./route-state.ts";

export interface Router {
	route(request: ModelRouteRequest<RouteState>, ctx: ExtensionContext): Promise<ModelRoute<RouteState>>;
	/** Rests the model of a reply that failed at the provider, and has the task go on with the next. */
	noteFailure(reply: AssistantMessage): void;
	/** What sending this text now would lead to. */
	foresee(text: string, ctx: ExtensionContext): Promise<Pick & NextAssignment>;
}

export function createRouter(pi: ExtensionAPI, roles: Roles, quota: SessionQuota): Router {
	const outages = createOutages();
	const failover = installFailover(pi, outages, async (ctx) => {
		const { chosen, isLastResort } = await pick(assignBranch(ctx.sessionManager.getBranch()), ctx);
		return chosen !== undefined && !isLastResort;
	});

	async function pick(assignment: NextAssignment, ctx: ExtensionContext, signal?: AbortSignal) {
		const branch = ctx.sessionManager.getBranch();
		const reply = branch.findLast(isRealReply)?.message;
		const guard = await quota(ctx.modelRegistry);
		let tokens: { used: number; reserve: number } | undefined;
		return pickModel(assignment, routeStateOf(branch), {
			roles,
			registry: ctx.modelRegistry,
			outages,
			quota: async (ref) => guard?.check(ref, { freshness: "recent", signal }),
			incumbent: reply && { ...authorOf(reply), thinking: reply.thinkingLevel ?? "off" },
			tokens: () => (tokens ??= measure(ctx)),
		});
	}

	function measure(ctx: ExtensionContext) {
		const { messages } = ctx.sessionManager.buildSessionProjection();
		const estimate = messages.reduce((sum, message) => sum + estimateTokens(message), 0);
		const { reserveTokens } = SettingsManager.inMemory(pi.getSettings()).getCompactionSettings();
		return { used: Math.max(estimate, ctx.getContextUsage()?.tokens ?? 0), reserve: reserveTokens };
	}

	return {
		async route({ reason, signal }, ctx) {
			const branch = ctx.sessionManager.getBranch();
			const [state, next] = [routeStateOf(branch), assignBranch(branch)];
			// A summary belongs to the work that it sums up, whatever the user has just asked.
			const assignment = reason === "direct" ? { ...(state ?? next), hasImage: false, isNew: !state } : next;
			const { chosen, passedOver } = await pick(assignment, ctx, signal);
			failover.noteRequest(chosen?.ref, reason === "direct");
			if (!chosen) {
				const cause = passedOver.join("; ") || "model-routing.json names no valid one";
				throw new Error(`tiller/auto has no model for the ${assignment.role} role: ${cause}.`);
			}

			const { isNew, ...assigned } = assignment;
			const moved = !isDeepStrictEqual(chosen.ref, state?.model);
			const reasons = [...passedOver, ...(chosen.clamped ? [chosen.clamped] : [])];
			const isNews = moved ? state !== undefined || reasons.length > 0 : isNew && reasons.length > 0;
			if (isNews) {
				const what = reason === "direct" ? "summary" : `${assigned.role} task`;
				const text = `${formatModelRef(chosen.ref)} takes this ${what}${reasons.length > 0 ? `: ${reasons.join("; ")}` : ""}`;
				addNote(pi, ctx, { kind: passedOver.length > 0 ? "fallback" : "route", text });
			}
			const stored: RouteState = {
				...assigned,
				model: chosen.ref,
				listed: listOf(roles, assigned),
				passedOver: moved || isNew ? passedOver : (state?.passedOver ?? []),
			};
			const isSame = JSON.stringify(stored) === JSON.stringify(state);
			return { model: chosen.model, thinkingLevel: chosen.ref.thinking, state: isSame ? undefined : stored };
		},

		noteFailure: failover.noteFailure,

		async foresee(text, ctx) {
			const assignment = assignText(text, ctx.sessionManager.getBranch());
			return { ...assignment, ...(await pick(assignment, ctx)) };
		},
	};
}
