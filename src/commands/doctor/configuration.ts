import type { ExtensionCommandContext, ModelRegistry } from "@earendil-works/pi-coding-agent";
import { formatModelId, formatModelRef, type ModelRef } from "../../config/model-ref.ts";
import { openConfigFiles } from "../../config/open.ts";
import { ROLES, type Roles } from "../../config/routing.ts";
import { readAgents } from "../../delegate/agents/agents.ts";
import { modelsOf } from "../../delegate/agents/models.ts";
import { nearestChoice, resolveModel } from "../../models/resolve.ts";
import type { PoolReport } from "../../quota/guard.ts";
import type { Tiller } from "../tiller-state.ts";
import type { Finding } from "./finding.ts";

export async function checkConfiguration(tiller: Tiller, ctx: ExtensionCommandContext): Promise<Finding[]> {
	const registry = ctx.modelRegistry;
	// As the files are now, so that a mended one passes without a restart.
	const { optimizer, routing } = await openConfigFiles();
	const pools = (await (await tiller.models.quota(registry))?.report()) ?? [];
	return [
		...[optimizer, routing].map(({ path, problems }) => ({
			subject: path,
			problems: problems.map((problem) => `${problem}. Mend the file, then /reload.`),
		})),
		...(routing.config.roles ? checkRoles(routing.config.roles, registry) : []),
		...readAgents(ctx.cwd).map((agent) => {
			const { problem, warnings } = modelsOf(agent, registry);
			const shadowed = agent.shadowedBy && `${agent.path} never runs, as ${agent.shadowedBy} has its name. Rename one.`;
			const faults = [...(problem ? [problem] : []), ...warnings].map((fault) => `${fault} Edit that file.`);
			return { subject: `agent ${agent.name}`, problems: shadowed ? [shadowed] : faults };
		}),
		...pools.map((pool) => checkPool(pool, registry)),
	];
}

function checkRoles(roles: Roles, registry: ModelRegistry): Finding[] {
	// With no vision role of its own, an image goes to any role's model that can see, or is left out with a notice.
	const hasOwnVision = roles.vision.map(formatModelRef).join() !== roles.routine.map(formatModelRef).join();
	const blind = roles.vision
		.filter(({ provider, id }) => hasOwnVision && registry.find(provider, id)?.input.includes("image") === false)
		.map((ref) => `${formatModelId(ref)} cannot see images. Name a model that can.`);
	// A role with no model is a problem of the file, and is reported there.
	return ROLES.filter((role) => roles[role].length > 0).map((role) => ({
		subject: `role ${role}`,
		problems: [...roles[role].flatMap((ref) => modelProblems(ref, registry)), ...(role === "vision" ? blind : [])],
	}));
}

function checkPool({ label, reason, readable, pool }: PoolReport, registry: ModelRegistry): Finding {
	const unknown = pool.managedModels
		.filter(({ provider, id }) => !registry.find(provider, id))
		.map(formatModelId)
		.map((name) => `the managed model ${name} is not one that Pi knows. ${nearestChoice(name, registry)}`);
	const remedy = `Check that source and its settings; until then ${formatModelRef(pool.fallbackModel)} does the work.`;
	return {
		subject: `quota, ${label}`,
		problems: [
			...(readable ? [] : [`${reason}. ${remedy}`]),
			...unknown,
			...modelProblems(pool.fallbackModel, registry),
		],
	};
}

function modelProblems(ref: ModelRef, registry: ModelRegistry): string[] {
	const resolved = resolveModel(ref, registry);
	return "problem" in resolved ? [resolved.problem] : [];
}
