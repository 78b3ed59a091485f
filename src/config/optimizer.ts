import { type Static, Type } from "typebox";
import { type ConfigFile, openConfigFile, type Parsed } from "./config-file.ts";
import { formatModelId, type ModelId } from "./model-ref.ts";
import { problemsIn, validKeys } from "./problems.ts";

export const MODES = ["replace", "remove", "keep"] as const;
export const OPENINGS = ["minimal", "core", "always-minimal", "off"] as const;

export const OptimizerFile = Type.Object(
	{
		$schema: Type.Optional(Type.String()),
		mode: Type.Optional(
			Type.Enum(MODES, { default: "replace", description: "What becomes of Pi's identity sentence after the lift." }),
		),
		text: Type.Optional(Type.String({ description: "Your own thinking-style rule, used when mode is replace." })),
		models: Type.Optional(
			Type.Array(Type.String({ pattern: "\\S", description: "part of a provider/id, or *" }), {
				default: ["deepseek"],
				description: 'Entries match anywhere in provider/id, ignoring case. [] and ["*"] match every model.',
			}),
		),
		opening: Type.Optional(Type.Enum(OPENINGS, { default: "minimal", description: "How a session's requests begin." })),
	},
	{ additionalProperties: false, title: "pi-dsh-optimizer.json" },
);

export type OptimizerConfig = Required<Omit<Static<typeof OptimizerFile>, "$schema">>;

const DEFAULTS: OptimizerConfig = { mode: "replace", text: "", models: ["deepseek"], opening: "minimal" };

export function parseOptimizerConfig(json: Record<string, unknown>): Parsed<OptimizerConfig> {
	return { config: { ...DEFAULTS, ...validKeys(OptimizerFile, json) }, problems: problemsIn(OptimizerFile, json) };
}

export function openOptimizerConfig(): Promise<ConfigFile<OptimizerConfig>> {
	return openConfigFile("pi-dsh-optimizer.json", parseOptimizerConfig);
}

export function matchesModel({ models }: OptimizerConfig, model: ModelId): boolean {
	const name = formatModelId(model).toLowerCase();
	return models.length === 0 || models.some((entry) => entry === "*" || name.includes(entry.trim().toLowerCase()));
}
