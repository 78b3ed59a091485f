import { SKILLS_DIR } from "../host/package.ts";
import { lazy } from "../lazy.ts";
import { findAgentFiles } from "./agents/folders.ts";
import type { Parent } from "./parent.ts";

const loadTool = lazy(() => import("./tool.ts"));

/** Offers the tool and its skill to those who have an agent file or roles. Everyone else's requests stay as they are. */
export function installDelegation(parent: Parent): void {
	let offered = false;

	parent.pi.on("session_start", async (_event, ctx) => {
		if (offered || (!parent.routing.config.roles && findAgentFiles(ctx.cwd).length === 0)) return;
		offered = await (await loadTool()).offerSubagentTool(parent, ctx);
	});

	parent.pi.on("resources_discover", () => (offered ? { skillPaths: [SKILLS_DIR] } : undefined));
}
