import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { formatModelId, formatModelRef } from "../config/model-ref.ts";
import { ROLES } from "../config/routing.ts";
import { isAuto, PIN_ENTRY } from "../routing/route-state.ts";
import { classify } from "../task/classify.ts";
import { say } from "../ui/say.ts";
import { splitFirst, unknownArgument } from "./arguments.ts";
import { doctor } from "./doctor/doctor.ts";
import { showFooter } from "./footer.ts";
import { setup } from "./setup/setup.ts";
import { showPanel } from "./status/panel.ts";
import { statusSections, statusText } from "./status/sections.ts";
import type { Tiller } from "./tiller-state.ts";

const NO_ROLES = "No roles are set. Run /tiller setup.";

export async function run(tiller: Tiller, args: string, ctx: ExtensionCommandContext): Promise<void> {
	const [action, rest] = splitFirst(args);
	switch (action) {
		case "":
		case "status": {
			const sections = await statusSections(tiller, ctx);
			return action === "" && ctx.mode === "tui" ? showPanel(ctx, sections) : say(ctx, statusText(sections));
		}
		case "why":
			return why(tiller, rest, ctx);
		case "pin":
			return pin(tiller, rest.toLowerCase(), ctx);
		case "setup":
			if (rest && rest !== "--yes") throw unknownArgument("tiller", rest, "setup");
			return setup(tiller, ctx, rest === "--yes");
		case "doctor":
			return doctor(tiller, ctx);
		default:
			throw unknownArgument("tiller", action);
	}
}

async function why(tiller: Tiller, text: string, ctx: ExtensionCommandContext): Promise<void> {
	if (!text) throw new Error("/tiller why needs a task, as in: /tiller why fix the login bug");
	const { band, work, complexity, cues } = classify(text);
	const verdict = `band=${band} work=${work} complexity=${complexity}`;
	say(ctx, [verdict, ...(await foreseenModel(tiller, text, ctx)), `cues: ${cues.join(", ") || "none"}`].join("\n"));
}

async function foreseenModel({ router }: Tiller, text: string, ctx: ExtensionCommandContext): Promise<string[]> {
	const selected = ctx.model ? formatModelId(ctx.model) : "none";
	if (!router) return [`model: ${selected}, the selected one. ${NO_ROLES}`];
	const { chosen, passedOver, role, isNew, pinned } = await (await router()).foresee(text, ctx);
	const how = pinned ? "pinned" : isNew ? "role" : "a follow-up, so it stays on";
	return [
		`model: ${chosen ? formatModelRef(chosen.ref) : "none"} (${how} ${role})`,
		...passedOver.map((reason) => `passed over: ${reason}`),
		...(isAuto(ctx) ? [] : [`That is under tiller/auto; you have selected ${selected}.`]),
	];
}

function pin(tiller: Tiller, name: string, ctx: ExtensionCommandContext): void {
	const role = ROLES.find((known) => known === name);
	const { roles } = tiller.routing.config;
	if (!role && name !== "off") throw unknownArgument("tiller", name, "pin");
	if (!roles) throw new Error(NO_ROLES);
	tiller.pi.appendEntry(PIN_ENTRY, { role });
	showFooter(tiller, ctx);
	const done = role
		? `Pinned to ${role}: ${roles[role].map(formatModelRef).join(", then ")}.`
		: "Each task is routed again.";
	say(ctx, isAuto(ctx) ? done : `${done} This applies once you select tiller/auto.`);
}
