// `/tiller use <role> <text>`: sends one task to a role, which keeps it until the next task.
import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { ROLES, roleNamed } from "../config/routing.ts";
import { sendToRole } from "../host/inbox.ts";
import { AUTO, isAuto } from "../routing/route-state.ts";
import { say } from "../ui/say.ts";
import { NO_ROLES } from "./pin.ts";
import type { Tiller } from "./tiller-state.ts";

/** Pi does not say when another extension takes the text, so that no run starts. */
const START_LIMIT_MS = 5000;

export async function run({ pi, routing }: Tiller, args: string, ctx: ExtensionCommandContext): Promise<void> {
	const [name = ""] = args.split(/\s/, 1);
	const [role, text] = [roleNamed(name), args.slice(name.length).trim()];
	if (!role || !text) {
		const example = "/tiller use plan split the billing service";
		throw new Error(`/tiller use needs a role (${ROLES.join(", ")}) and a task, as in: ${example}`);
	}
	if (!isAuto(ctx)) {
		const auto = routing.config.roles && ctx.modelRegistry.find(AUTO.provider, AUTO.id);
		if (!auto || !(await pi.setModel(auto))) throw new Error(NO_ROLES);
		say(ctx, "Selected tiller/auto, which sends tasks to roles.");
	}
	const wasIdle = ctx.isIdle();
	sendToRole(pi, text, role);
	if (wasIdle) await runStarted(pi);
	// Print mode exits as soon as a command returns.
	if (!ctx.hasUI) await ctx.waitForIdle();
}

function runStarted(pi: ExtensionAPI): Promise<void> {
	return new Promise((resolve) => {
		const end = () => {
			clearTimeout(timer);
			stopListening();
			resolve();
		};
		const timer = setTimeout(end, START_LIMIT_MS);
		const stopListening = pi.on("agent_start", end);
	});
}
