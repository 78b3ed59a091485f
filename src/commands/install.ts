import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../errors.ts";
import { lazy } from "../lazy.ts";
import { matchingModel } from "../opening/install.ts";
import { isAuto } from "../routing/route-state.ts";
import { fail, say } from "../ui/say.ts";
import type { CommandName } from "./arguments.ts";
import type { Tiller } from "./tiller-state.ts";

const loadArguments = lazy(() => import("./arguments.ts"));
const loadFooter = lazy(() => import("./footer.ts"));

interface Command {
	description: string;
	load(): Promise<{ run(tiller: Tiller, args: string, ctx: ExtensionCommandContext): Promise<void> }>;
}

const COMMANDS: Record<CommandName, Command> = {
	tiller: { description: "Show, set up and check model routing", load: lazy(() => import("./tiller.ts")) },
	router: { description: "Choose how DeepSeek approaches this session", load: lazy(() => import("./router.ts")) },
	"dsh-optimizer": {
		description: "Set DeepSeek's opening and thinking style",
		load: lazy(() => import("./dsh-optimizer.ts")),
	},
};

/** Everything that the user sees of us outside a conversation: commands, the footer and config warnings. */
export function installCommands(tiller: Tiller): void {
	const { pi, optimizer, routing, opening } = tiller;

	for (const [name, { description, load }] of Object.entries(COMMANDS) as [CommandName, Command][]) {
		pi.registerCommand(name, {
			description,
			getArgumentCompletions: async (typed) => (await loadArguments()).complete(name, typed),
			handler: async (args, ctx) => (await load()).run(tiller, args, ctx).catch((error) => fail(ctx, messageOf(error))),
		});
	}

	let footerWasActive = false;
	async function refreshFooter(ctx: ExtensionContext): Promise<void> {
		if (!ctx.hasUI) return;
		const isActive = isAuto(ctx) || matchingModel(opening, ctx) !== undefined;
		if (isActive || footerWasActive) (await loadFooter()).showFooter(tiller, ctx);
		footerWasActive = isActive;
	}

	pi.on("session_start", async (_event, ctx) => {
		for (const { path, problems } of [optimizer, routing]) {
			if (problems.length > 0) say(ctx, `pi-tiller: ${path}: ${problems.join("; ")}.`, "warning");
		}
		// A new session has neither role nor band yet.
		if (ctx.sessionManager.getBranch().some(({ type }) => type === "message")) await refreshFooter(ctx);
	});
	pi.on("message_start", ({ message }, ctx) => (message.role === "assistant" ? refreshFooter(ctx) : undefined));
	pi.on("model_select", (_event, ctx) => refreshFooter(ctx));
	pi.on("session_tree", (_event, ctx) => refreshFooter(ctx));
}
