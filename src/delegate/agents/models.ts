import type { ModelRegistry } from "@earendil-works/pi-coding-agent";
import { type ModelRef, parseModelRef } from "../../config/model-ref.ts";
import { nearestChoice, resolveModel } from "../../models/resolve.ts";
import type { Agent } from "./agents.ts";

export interface AgentModels {
	/** The agent's own model, then its usable fallbacks. Empty when there is a problem. */
	models: ModelRef[];
	/** Why the agent is refused. */
	problem?: string;
	/** What is amiss without stopping it. */
	warnings: string[];
}

/** Judges an agent against Pi's catalogue. Nothing is inherited from the parent. Messages name the file. */
export function modelsOf(agent: Agent, registry: ModelRegistry): AgentModels {
	const refuse = (cause: string) => ({ models: [], problem: `${agent.path}: ${cause}`, warnings: [] });
	if (agent.problem) return refuse(`${agent.problem}.`);
	const own = judge("model", agent.model, registry);
	if (typeof own === "string") return refuse(own);
	const fallbacks = agent.fallback.map((text) => judge("fallback", text, registry));
	const warnings = [
		...fallbacks.filter((fallback) => typeof fallback === "string"),
		...agent.unknownKeys.map((key) => `"${key}" is not a known key and has no effect.`),
	];
	return {
		models: [own, ...fallbacks.filter((fallback) => typeof fallback !== "string")],
		warnings: warnings.map((warning) => `${agent.path}: ${warning}`),
	};
}

function judge(key: string, written: string | undefined, registry: ModelRegistry): ModelRef | string {
	const ref = parseModelRef(written ?? "");
	if (!ref) {
		const cause = written ? `is "${written}", which lacks a provider or a valid thinking level` : "is missing";
		return `"${key}" ${cause}; write it as provider/model:thinking. ${nearestChoice(written ?? "", registry)}`;
	}
	const resolved = resolveModel(ref, registry);
	return "problem" in resolved ? `${key} ${resolved.problem}` : ref;
}
