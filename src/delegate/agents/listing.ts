// The agents as the parent's model reads of them, and the start-up warning about the others.
import type { ModelRegistry } from "@earendil-works/pi-coding-agent";
import { oneLine } from "../../ui/say.ts";
import type { Agent } from "./agents.ts";
import { canRun, type ModelNames, modelsOf } from "./models.ts";

/** Leaves room for the rest of the tool's declaration within 12 KB. */
const LISTING_BYTES = 8500;
const DESCRIPTION_LENGTHS = [200, 120, 80, 50, 30, 0];

export interface AgentListing {
	/** The agents that can run. */
	names: string[];
	/** For the tool's description. */
	text: string;
	/** Counts the agents that would be refused, apart from those that the user turned off. */
	warning?: string;
}

export function listAgents(agents: Agent[], registry: ModelRegistry, names: ModelNames): AgentListing {
	const wanted = agents.filter(({ shadowedBy, disabledBy }) => !shadowedBy && !disabledBy);
	const runs = canRun(registry, names);
	const { usable = [], refused = [] } = Object.groupBy(wanted, (agent) => (runs(agent) ? "usable" : "refused"));
	const [first] = refused;
	const count = `${refused.length} of ${wanted.length} agent files cannot run`;
	const example = first && `${refused.length > 1 ? "The first is " : ""}${modelsOf(first, registry, names).problem}`;
	return {
		names: usable.map(({ name }) => name),
		text: fitted(usable) || "none yet; the user can run /tiller setup",
		warning: example && `pi-tiller: ${count} (see /tiller doctor). ${oneLine(example, 400)}`,
	};
}

/** Shortens the descriptions until all fit. Past that, the last agents are only counted. */
function fitted(agents: Agent[]): string {
	let shown: string[] = [];
	for (const length of DESCRIPTION_LENGTHS) {
		let bytes = 0;
		const lines = agents.map((agent) => lineOf(agent, length));
		shown = lines.filter((line) => {
			bytes += Buffer.byteLength(JSON.stringify(line));
			return bytes <= LISTING_BYTES;
		});
		if (shown.length === agents.length) return shown.join("\n");
	}
	return `${shown.join("\n")}\nand ${agents.length - shown.length} more, which the user may name`;
}

/** Until the user approves a project's file, nothing of it but the name reaches the model. */
function lineOf({ name, scope, model, description }: Agent, length: number): string {
	const isRoomy = length >= 120;
	if (scope === "project") return `- ${name} (this project's${isRoomy ? "; the user is asked first" : ""})`;
	const runsOn = isRoomy && model ? ` (${oneLine(model, 100)})` : "";
	return `- ${name}${runsOn}${length > 0 && description ? `: ${oneLine(description, length)}` : ""}`;
}
