import { Type } from "typebox";
import type { Parsed } from "./config-file.ts";
import { ModelRefText, parseModelRef } from "./model-ref.ts";
import { problemsIn, validKeys } from "./problems.ts";
import { parseQuota, QuotaSetting } from "./quota.ts";
import { ROLES, type Role, type Roles, type RoutingConfig } from "./routing.ts";

const role = (description: string) =>
	Type.Union([ModelRefText, Type.Array(ModelRefText, { minItems: 1 })], { description });

const RolesSetting = Type.Object(
	{
		plan: Type.Optional(role("Planning, architecture and product decisions. Defaults to complex.")),
		routine: role("Everyday work, and any role that is not set."),
		complex: Type.Optional(role("Cross-module work and hard root causes.")),
		docs: Type.Optional(role("Prose.")),
		vision: Type.Optional(role("Images and driving a UI.")),
	},
	{ additionalProperties: false, description: "The models of tiller/auto. A list is in fallback order." },
);

export const RoutingFile = Type.Object(
	{
		$schema: Type.Optional(Type.String()),
		roles: Type.Optional(RolesSetting),
		quota: Type.Optional(QuotaSetting),
		projectAgents: Type.Optional(
			Type.Enum(["ask", "allow"], {
				default: "ask",
				description: "allow lets a project's agents run where there is no UI to ask in.",
			}),
		),
	},
	{ additionalProperties: false, title: "model-routing.json" },
);

export function parseRoutingConfig({ quota, roles, ...rest }: Record<string, unknown>): Parsed<RoutingConfig> {
	const guard = parseQuota(quota);
	const roleProblems = roles === undefined ? [] : problemsIn(RolesSetting, roles, "roles");
	return {
		config: {
			roles: parseRoles(roles),
			pools: guard.pools,
			projectAgents: validKeys(RoutingFile, rest).projectAgents ?? "ask",
		},
		problems: [...problemsIn(RoutingFile, rest), ...roleProblems, ...guard.problems],
	};
}

/** Keeps whatever is valid. Were tiller/auto to vanish over a typo, Pi would exit or pick another model unexplained. */
function parseRoles(json: unknown): Roles | undefined {
	if (typeof json !== "object" || json === null) return undefined;
	const written = (name: Role) =>
		[(json as Record<string, unknown>)[name]]
			.flat()
			.flatMap((text) => (typeof text === "string" && parseModelRef(text)) || []);
	const modelsOf = (name: Role) =>
		[written(name), name === "plan" ? written("complex") : []].find(({ length }) => length > 0) ?? written("routine");
	return Object.fromEntries(ROLES.map((name) => [name, modelsOf(name)])) as Roles;
}
