// The session's one selector: the record of outages, and the rules as its children get them.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { type ChildModels, type ChildRequest, chooseForChild } from "./child.ts";
import type { Models } from "./install.ts";
import { createOutages, type Outages } from "./outages.ts";

export interface Selector {
	outages: Outages;
	/** A child's first model and the means to move it later, or why it cannot start. */
	forChild(request: ChildRequest): Promise<ChildModels | { problem: string }>;
}

export function createSelector(pi: ExtensionAPI, models: Models): Selector {
	const outages = createOutages();
	return {
		outages,
		forChild: (request) => chooseForChild(pi, { models, outages }, request),
	};
}
