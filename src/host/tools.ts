import type { ExtensionAPI, ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { TSchema } from "typebox";
import { wasTakenAway } from "../branch/entries.ts";
import { say } from "../ui/say.ts";

/**
 * Registers a tool in a started session, unless another extension owns the name. Returns whether it did.
 * Pi refuses to start when two extensions register one name while they load, which would leave us no way to explain.
 */
export function claimTool<Parameters extends TSchema, Details>(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	tool: ToolDefinition<Parameters, Details>,
	{ waitsOutReadOnlyMode = false } = {},
): boolean {
	const rival = pi.getAllTools().find(({ name }) => name === tool.name);
	if (rival) {
		say(ctx, `pi-tiller: ${conflictOver(tool.name, rival.sourceInfo.path)}`, "warning");
		return false;
	}
	const isWanted = !wasTakenAway(ctx.sessionManager.getBranch(), tool.name);
	const isReadOnly = pi.getAllTools().some(({ name }) => name === "write") && !pi.getActiveTools().includes("write");
	registerKeepingLimits(pi, tool, isWanted && !(isReadOnly && waitsOutReadOnlyMode));
	if (isWanted && isReadOnly) activateWithWrite(pi, tool.name);
	return true;
}

/** A read-only mode that began before we registered ends by restoring a list of tools that never held ours. */
function activateWithWrite(pi: ExtensionAPI, name: string): void {
	const stop = pi.on("before_agent_start", () => {
		if (!pi.getActiveTools().includes("write")) return;
		stop();
		pi.setActiveTools([...pi.getActiveTools(), name]);
	});
}

/** Registering reactivates every tool that `--tools` names, also those that a read-only mode has since removed. */
export function registerKeepingLimits<Parameters extends TSchema, Details>(
	pi: ExtensionAPI,
	tool: ToolDefinition<Parameters, Details>,
	mayActivate: boolean,
): void {
	const allowed = new Set([...pi.getActiveTools(), ...(mayActivate ? [tool.name] : [])]);
	pi.registerTool(tool);
	const active = pi.getActiveTools();
	if (active.some((name) => !allowed.has(name))) pi.setActiveTools(active.filter((name) => allowed.has(name)));
}

export function conflictOver(tool: string, owner: string): string {
	return `the tool ${tool} belongs to ${owner}, so ours is off. Remove that extension with "pi remove", or turn it off in "pi config".`;
}
