import { type CustomEntry, type ExtensionContext, VIRTUAL_MODEL_STATE_ENTRY } from "@earendil-works/pi-coding-agent";
import { type Branch, lastStored } from "../branch/entries.ts";
import { type ModelId, type ModelRef, sameModel } from "../config/model-ref.ts";
import type { Role } from "../config/routing.ts";

export const AUTO: ModelId = { provider: "tiller", id: "auto" };

export const PIN_ENTRY = "tiller-pin";

/** What the router is working on. */
export interface Assignment {
	role: Role;
	/** What decided the role. */
	why: string;
	/** The entry of the user message that began the task. */
	messageId?: string;
	/** Whether the task holds an image. */
	hasImage: boolean;
	pinned: boolean;
}

/** Pi stores this on the branch before each request that changes it. */
export interface RouteState extends Assignment {
	model: ModelRef;
	/** The role's models when `model` was chosen, so that an edit of the config takes effect. */
	listed: string;
	/** Why models ahead of it were not taken. */
	passedOver: string[];
}

export function isAuto({ model }: ExtensionContext): boolean {
	return model !== undefined && sameModel(model, AUTO);
}

export function routeStateOf(branch: Branch): RouteState | undefined {
	type Stored = { provider: string; state: RouteState };
	const entry = branch.findLast(
		(entry): entry is CustomEntry<Stored> =>
			entry.type === "custom" &&
			entry.customType === VIRTUAL_MODEL_STATE_ENTRY &&
			(entry.data as Stored).provider === AUTO.provider,
	);
	return entry?.data?.state;
}

export function pinnedRole(branch: Branch): Role | undefined {
	return lastStored<{ role?: Role }>(branch, PIN_ENTRY)?.role;
}

export function answeringModel(ctx: ExtensionContext): ModelId | undefined {
	return isAuto(ctx) ? routeStateOf(ctx.sessionManager.getBranch())?.model : ctx.model;
}
