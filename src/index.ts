import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { markInputOrigins } from "./branch/user-input.ts";
import { warningAbout } from "./config/config-file.ts";
import { openOptimizerConfig } from "./config/optimizer.ts";
import { claimHost } from "./host/guard.ts";
import { installStatusTool } from "./opening/status-tool.ts";
import { installModelSupport } from "./session.ts";
import { renderNotes } from "./ui/notes.ts";
import { say } from "./ui/say.ts";

export default async function tiller(pi: ExtensionAPI): Promise<void> {
	if (!claimHost(pi)) return;
	const optimizer = await openOptimizerConfig();
	pi.on("session_start", (_e, ctx) => {
		const w = warningAbout(optimizer);
		if (w) say(ctx, w, "warning");
	});
	renderNotes(pi);
	markInputOrigins(pi);
	installStatusTool(installModelSupport(pi, { config: () => optimizer.config, answering: (model) => model }));
}
