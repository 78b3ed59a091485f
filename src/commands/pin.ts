// `/tiller pin <role>` and `/tiller pin off`: one role for every request on this branch.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { formatModelRef } from "../config/model-ref.ts";
import { ROLES, roleNamed } from "../config/routing.ts";
import { isAuto, PIN_ENTRY } from "../routing/route-state.ts";
import { say } from "../ui/say.ts";
import { notOneOf } from "./arguments.ts";
import type { Tiller } from "./tiller-state.ts";

export const NO_ROLES = "No roles are set. Run /tiller setup.";

export function run(tiller: Tiller, name: string, ctx: ExtensionCommandContext): void {
	const role = roleNamed(name);
	const { roles } = tiller.routing.config;
	if (!role && name.toLowerCase() !== "off") throw notOneOf("/tiller pin", [...ROLES, "off"], name);
	if (!roles) throw new Error(NO_ROLES);
	tiller.pi.appendEntry(PIN_ENTRY, { role });
	const done = role
		? `Pinned to ${role}: ${roles[role].map(formatModelRef).join(", then ")}.`
		: "Each task is routed again.";
	say(ctx, isAuto(ctx) ? done : `${done} This applies once you select tiller/auto.`);
}
