// The doctor's checks of agent files, and of the other extensions' hooks that children run.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { type Agent, readAgents } from "../../delegate/agents/agents.ts";
import { modelsOf } from "../../delegate/agents/models.ts";
import { lendersOf } from "../../host/other-extensions.ts";
import { oneLine } from "../../ui/say.ts";
import type { Tiller } from "../tiller-state.ts";
import type { Finding } from "./finding.ts";

/** With more sound agents than this, they are counted, so that the others stand out. */
const LISTED_AGENTS = 10;

export function checkDelegation(tiller: Tiller, ctx: ExtensionCommandContext): Finding[] {
	const files = readAgents(ctx.cwd);
	const agents = files.map((agent) => checkAgent(agent, tiller, ctx));
	if (agents.length === 0) return [];
	const sound = agents.filter(({ problems, notes }) => problems.length === 0 && !notes);
	const counted = { subject: `${sound.length} agents`, problems: [] };
	const listed = sound.length > LISTED_AGENTS ? [counted, ...agents.filter((agent) => !sound.includes(agent))] : agents;
	const ignored = oneLine([...new Set(files.flatMap(({ ignoredKeys }) => ignoredKeys))].join(", "), 600);
	const keys = ignored
		? [{ subject: "keys in agent files that have no effect here", problems: [], notes: [ignored] }]
		: [];
	return [...listed, ...keys, checkHooks(tiller)];
}

function checkAgent(agent: Agent, { routing }: Tiller, ctx: ExtensionCommandContext): Finding {
	const subject = `agent ${agent.name}`;
	if (agent.disabledBy) return { subject, problems: [], notes: [`turned off by "${agent.disabledBy}"`] };
	if (agent.shadowedBy) {
		return { subject, problems: [`${agent.path} never runs, as ${agent.shadowedBy} has its name. Rename one.`] };
	}
	const { problem, warnings } = modelsOf(agent, ctx.modelRegistry, routing.config);
	return { subject, problems: problem ? [problem] : warnings };
}

function checkHooks({ pi, routing }: Tiller): Finding {
	const subject = "other extensions' request hooks in subagents";
	const { exemptExtensions } = routing.config;
	const lenders = lendersOf(pi, exemptExtensions);
	const unknown = exemptExtensions.filter((name) => !lendersOf(pi, [name]).some(({ isExempt }) => isExempt));
	const notes = [
		...lenders.map(({ name, hooks, isExempt }) => `${name}: ${isExempt ? "exempt, so not run" : hooks.join(", ")}`),
		...unknown.map((name) => `"exemptExtensions" names ${name}, but no extension with such hooks has that name.`),
	];
	return { subject, problems: [], notes: notes.length > 0 ? notes : ["none"] };
}
