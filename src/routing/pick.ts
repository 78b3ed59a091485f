import type { ModelRegistry } from "@earendil-works/pi-coding-agent";
import { formatModelId, formatModelRef, type ModelRef, sameModel } from "../config/model-ref.ts";
import type { Roles } from "../config/routing.ts";
import { type Choice, type Criteria, chooseModel } from "../models/choose.ts";
import type { UsableModel } from "../models/resolve.ts";
import type { NextAssignment } from "./assign.ts";
import type { Outages } from "./outages.ts";
import type { Assignment, RouteState } from "./route-state.ts";

export interface Situation {
	roles: Roles;
	registry: ModelRegistry;
	outages: Outages;
	quota: Criteria["quota"];
	/** The model that holds the conversation now. */
	incumbent?: ModelRef;
	/** The size of the conversation, and what Pi keeps free beside it before it compacts. */
	tokens(): { used: number; reserve: number };
}

export interface Pick extends Omit<Choice, "later"> {
	/** The chosen model has failed lately, and no other can take over. */
	isLastResort: boolean;
}

export function listOf(roles: Roles, { role }: Assignment): string {
	return roles[role].map(formatModelRef).join();
}

/** The model for an assignment. A switch loses the prompt cache, so within a task the last choice comes first. */
export async function pickModel(
	assignment: NextAssignment,
	state: RouteState | undefined,
	situation: Situation,
): Promise<Pick> {
	const { roles, registry, outages, quota, incumbent } = situation;
	const stays = state && !assignment.isNew && state.listed === listOf(roles, assignment);
	const own = [...(stays ? [state.model] : []), ...roles[assignment.role]];

	const resting = ({ ref }: UsableModel) => outages.restOf(ref);
	const blind = ({ model }: UsableModel) =>
		assignment.hasImage && !model.input.includes("image") ? "cannot see images" : undefined;
	const cramped = ({ model, ref }: UsableModel) => {
		if (!incumbent || sameModel(ref, incumbent)) return undefined;
		const { used, reserve } = situation.tokens();
		const fits = used + Math.min(reserve, model.contextWindow / 2) <= model.contextWindow;
		return fits ? undefined : `cannot hold the conversation (${used} tokens, a window of ${model.contextWindow})`;
	};
	const among = (models: ModelRef[], ...tests: ((candidate: UsableModel) => string | undefined)[]) =>
		chooseModel(models, { registry, quota, objection: (model) => tests.map((test) => test(model)).find(Boolean) });

	const seeing = assignment.hasImage
		? [
				...roles.vision,
				...Object.values(roles)
					.flat()
					.filter((ref) => sees(ref, registry)),
			]
		: [];
	const best = await among([...own, ...seeing], resting, blind, cramped);
	if (best.chosen) return { ...best, isLastResort: false };

	// Nothing is fit. Trying a failed model again is better than leaving the role; the quota guard never gives way.
	const rested = await among([...own, ...seeing], blind, cramped);
	if (rested.chosen) return { ...rested, isLastResort: true };
	const tooSmall = best.passedOver.some((reason) => reason.includes("cannot hold"));
	const { chosen } = await among([...own, ...(tooSmall && incumbent ? [incumbent] : [])], cramped);
	const unseen =
		chosen && blind(chosen)
			? [`the image is left out, as ${formatModelId(chosen.ref)} cannot see it; set the vision role`]
			: [];
	return {
		chosen,
		passedOver: [...best.passedOver, ...unseen],
		isLastResort: chosen !== undefined && resting(chosen) !== undefined,
	};
}

function sees({ provider, id }: ModelRef, registry: ModelRegistry): boolean {
	return registry.find(provider, id)?.input.includes("image") ?? false;
}
