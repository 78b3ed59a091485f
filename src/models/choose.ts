import type { ModelRegistry } from "@earendil-works/pi-coding-agent";
import { formatModelId, type ModelRef } from "../config/model-ref.ts";
import type { Diversion } from "../quota/guard.ts";
import { resolveModel, type UsableModel } from "./resolve.ts";

export interface Criteria {
	registry: ModelRegistry;
	/** Why this model will not do just now, as in "cannot see images". */
	objection(candidate: UsableModel): string | undefined;
	quota(ref: ModelRef): Promise<Diversion | undefined>;
}

export interface Choice {
	chosen?: UsableModel;
	/** Why each model before it was not taken. */
	passedOver: string[];
	/** The candidates after it, which were not looked at. */
	later: ModelRef[];
}

/** The first candidate that can answer. One that is short of quota gives its place to its pool's fallback model. */
export async function chooseModel(candidates: ModelRef[], { registry, objection, quota }: Criteria): Promise<Choice> {
	const passedOver = new Set<string>();

	function admit(ref: ModelRef): UsableModel | undefined {
		const resolved = resolveModel(ref, registry);
		if ("problem" in resolved) return void passedOver.add(resolved.problem.replace(/\.$/, ""));
		const against = objection(resolved);
		return against ? void passedOver.add(`${formatModelId(ref)} ${against}`) : resolved;
	}

	for (const [index, ref] of candidates.entries()) {
		const candidate = admit(ref);
		const diversion = candidate && (await quota(ref));
		if (diversion) passedOver.add(`the quota guard holds back ${formatModelId(ref)} (${diversion.reason})`);
		const chosen = diversion ? admit(diversion.fallback) : candidate;
		if (chosen) return { chosen, passedOver: [...passedOver], later: candidates.slice(index + 1) };
	}
	return { passedOver: [...passedOver], later: [] };
}
