import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getSupportedThinkingLevels } from "@earendil-works/pi-ai";
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { editableText, parseObject } from "../../config/jsonc.ts";
import { formatModelId } from "../../config/model-ref.ts";
import { ROLES } from "../../config/routing.ts";
import { readAgents } from "../../delegate/agents/agents.ts";
import { userAgentFolder } from "../../delegate/agents/folders.ts";
import { usableModels } from "../../models/resolve.ts";
import { addNote } from "../../ui/notes.ts";
import { say } from "../../ui/say.ts";
import { menu } from "../menu.ts";
import type { Tiller } from "../tiller-state.ts";
import { type Proposal, propose } from "./proposal.ts";
import { STARTER_NAMES, starterAgent } from "./starter-agents.ts";

type Slot = keyof Proposal;

const SAVE = "Save";
const LONG_LIST = 15;

/** Writes only what does not exist yet. */
export async function setup(
	{ pi, routing }: Tiller,
	ctx: ExtensionCommandContext,
	takeProposal: boolean,
): Promise<void> {
	const roles = "roles" in parseObject(editableText(routing.path)) ? [] : ROLES;
	const taken = readAgents(ctx.cwd).flatMap(({ name, scope }) => (scope === "user" ? [name.toLowerCase()] : []));
	const agents = STARTER_NAMES.filter((name) => !taken.includes(name) && !existsSync(agentPath(name)));
	const slots: Slot[] = [...roles, ...agents];
	if (slots.length === 0) return say(ctx, `Nothing to add: the roles in ${routing.path} and the three agents exist.`);

	const proposal = propose(ctx);
	const table = () => slots.map((slot) => `${slot.padEnd(9)}${proposal[slot].join(" → ")}`).join("\n");
	const files = [...(roles.length > 0 ? [routing.path] : []), ...agents.map(agentPath)].join("\n");
	if (!takeProposal) {
		if (!ctx.hasUI) return say(ctx, `${table()}\nNothing was written. To take this, run: /tiller setup --yes`);
		if (!(await revise(ctx, proposal, slots)) || !(await ctx.ui.confirm("Write these files?", files))) return;
	}

	const written = roles.map((role) => [role, proposal[role].length > 1 ? proposal[role] : proposal[role][0]]);
	if (written.length > 0) await routing.save({ roles: Object.fromEntries(written) });
	mkdirSync(userAgentFolder(), { recursive: true });
	for (const name of agents) writeFileSync(agentPath(name), starterAgent(name, proposal[name]), { flag: "wx" });

	const next = "Select tiller/auto in /model to route each task.";
	// A reload clears the terminal's notices, but it draws the session's notes again.
	if (ctx.mode === "tui") addNote(pi, ctx, { kind: "setup", text: `set up ${slots.join(", ")}. ${next}` });
	else say(ctx, `${table()}\nWrote:\n${files}\n${next}`);
	if (ctx.hasUI) await ctx.reload();
}

function agentPath(name: string): string {
	return join(userAgentFolder(), `${name}.md`);
}

/** Lets the user change any line. Resolves to false on Escape. */
async function revise(ctx: ExtensionCommandContext, proposal: Proposal, slots: Slot[]): Promise<boolean> {
	for (;;) {
		const lines = slots.map((slot): [string, string] => [slot, proposal[slot].join(" → ")]);
		const choice = await menu(ctx, "Roles and agents, proposed by price. Choose a line to change it.", [
			[SAVE, ""],
			...lines,
		]);
		const slot = slots.find((slot) => slot === choice);
		if (!slot) return choice === SAVE;
		const model = await askForModel(ctx, slot);
		if (!model) continue;
		const id = (ref: string) => ref.slice(0, ref.lastIndexOf(":"));
		proposal[slot] = [model, ...proposal[slot].slice(1).filter((spare) => id(spare) !== id(model))];
	}
}

async function askForModel(ctx: ExtensionCommandContext, slot: Slot): Promise<string | undefined> {
	let models = usableModels(ctx.modelRegistry);
	if (models.length > LONG_LIST) {
		const part = await ctx.ui.input(`Part of the name of the model for ${slot} (empty for all ${models.length})`);
		if (part === undefined) return undefined;
		const matching = models.filter((model) => formatModelId(model).toLowerCase().includes(part.trim().toLowerCase()));
		models = matching.length > 0 ? matching : models;
	}
	const id = await ctx.ui.select(`Model for ${slot}`, models.map(formatModelId));
	const model = models.find((model) => formatModelId(model) === id);
	const level = model && (await ctx.ui.select(`Thinking level of ${id}`, getSupportedThinkingLevels(model)));
	return level && `${id}:${level}`;
}
