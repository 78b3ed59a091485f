// The session's one selector: what tiller/auto and the children share, and a child's way into it.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { type ChildModels, type ChildRequest, chooseForChild } from "./child.ts";
import { createOutages } from "./outages.ts";
import type { Shared } from "./select.ts";

export interface Selector extends Shared {
	/** A child's first model and the means to move it later, or why it cannot start. */
	forChild(request: ChildRequest): Promise<ChildModels | { problem: string }>;
}

export function createSelector(pi: ExtensionAPI, guards: Omit<Shared, "outages">): Selector {
	const shared = { ...guards, outages: createOutages() };
	return { ...shared, forChild: (request) => chooseForChild(pi, shared, request) };
}
