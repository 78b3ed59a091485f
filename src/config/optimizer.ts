// The settings of pi-dsh-optimizer.json as typed values, and their defaults.
import { formatModelId, type ModelId } from "./model-ref.ts";

export const MODES = ["replace", "remove", "keep"] as const;
export const OPENINGS = ["minimal", "core", "always-minimal", "off"] as const;

export interface OptimizerConfig {
	mode: (typeof MODES)[number];
	/** Empty for our own rule. */
	text: string;
	models: string[];
	opening: (typeof OPENINGS)[number];
}

export const DEFAULTS: OptimizerConfig = { mode: "replace", text: "", models: ["deepseek"], opening: "minimal" };

export function matchesModel({ models }: OptimizerConfig, model: ModelId): boolean {
	const name = formatModelId(model).toLowerCase();
	return models.length === 0 || models.some((entry) => entry === "*" || name.includes(entry.trim().toLowerCase()));
}
