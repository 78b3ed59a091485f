// The schema of pi-dsh-optimizer.json, and reading that file's JSON into its settings.
import { Type } from "typebox";
import { asMeant } from "./as-meant.ts";
import type { Parsed } from "./config-file.ts";
import { DEFAULTS, MODES, OPENINGS, type OptimizerConfig } from "./optimizer.ts";
import { problemsIn, validKeys } from "./problems.ts";

export const OptimizerFile = Type.Object(
	{
		$schema: Type.Optional(Type.String()),
		mode: Type.Optional(
			Type.Enum(MODES, {
				default: DEFAULTS.mode,
				description: "What becomes of Pi's identity sentence after the lift.",
			}),
		),
		text: Type.Optional(Type.String({ description: "Your own thinking-style rule, used when mode is replace." })),
		models: Type.Optional(
			Type.Array(Type.String({ pattern: "\\S", description: "part of a provider/id, or *" }), {
				default: DEFAULTS.models,
				description: 'Entries match anywhere in provider/id, ignoring case. [] and ["*"] match every model.',
			}),
		),
		opening: Type.Optional(
			Type.Enum(OPENINGS, { default: DEFAULTS.opening, description: "How a session's requests begin." }),
		),
	},
	{ additionalProperties: false, title: "pi-dsh-optimizer.json" },
);

export function parseOptimizerConfig(written: Record<string, unknown>): Parsed<OptimizerConfig> {
	const json = asMeant(OptimizerFile, written) as Record<string, unknown>;
	return { config: { ...DEFAULTS, ...validKeys(OptimizerFile, json) }, problems: problemsIn(OptimizerFile, json) };
}
