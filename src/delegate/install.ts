// Delegation: the `subagent` tool runs tasks on other models, as children of this session.
//
// A call (tool.ts, dispatch.ts) becomes tasks (request.ts), and each is admitted as a spec
// (admit.ts). A child (child/) runs its spec in a workspace (workspace/) and emits events, which
// the registry (registry.ts) reduces to reports. The user watches those (view/). The parent's model
// gets them as the call's result (result.ts), or later as a message (background.ts).
import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { SKILLS_DIR } from "../host/package.ts";
import { lazy } from "../lazy.ts";
import { findAgentFiles } from "./agents/folders.ts";
import { type ChildReport, hasEnded } from "./child/report.ts";
import type { Parent } from "./parent.ts";
import { createRegistry, type Registry } from "./registry.ts";
import type { OfferedTool } from "./tool.ts";

const loadTool = lazy(() => import("./tool.ts"));
const loadRedaction = lazy(() => import("../host/redaction.ts"));
const loadTranscripts = lazy(() => import("./child/transcript.ts"));

/** Methods that take an id throw a sentence for the user when they cannot do their job. */
export interface Delegation extends Registry {
	/** The agents that the tool lists. Empty if it is not offered. */
	agentNames(): string[];
	/** Steers a child with the user's own words, as other extensions' `input` hooks leave them. */
	tell(id: string, text: string, ctx: ExtensionContext): Promise<void>;
	/** The conversation of a running or finished child. Empty if it has none. */
	transcript(id: string, ctx: ExtensionContext): Promise<SessionEntry[]>;
	/** A running or finished child's changes as a unified diff. Empty if there are none. */
	diff(id: string): Promise<string>;
	/** Merges a finished child's kept work. The new report's landing says whether that worked. */
	apply(id: string, ctx: ExtensionContext): Promise<ChildReport>;
}

/** Without an agent file or roles, neither the tool nor its skill is offered. */
export function installDelegation(parent: Parent): Delegation {
	const { pi } = parent;
	const registry = createRegistry(pi);
	let offered: OfferedTool | undefined;
	let hasTried = false;

	async function offer(_event: unknown, ctx: ExtensionContext): Promise<void> {
		offered?.relist();
		if (hasTried || (!parent.routing.config.roles && findAgentFiles(ctx.cwd).length === 0)) return;
		hasTried = true;
		offered = await (await loadTool()).offerTool(parent, registry, ctx);
	}
	pi.on("session_start", offer);
	// Agent files and roles may be written while Pi runs.
	pi.on("input", (event, ctx) => (ctx.isIdle() ? offer(event, ctx) : undefined));
	pi.on("resources_discover", () => (offered ? { skillPaths: [SKILLS_DIR] } : undefined));

	function workspaces(): OfferedTool["workspaces"] {
		if (!offered) throw new Error("Delegation is off in this session. /tiller doctor says why.");
		return offered.workspaces;
	}

	const delegation: Delegation = {
		...registry,
		agentNames: () => offered?.agentNames() ?? [],
		async tell(id, text, ctx) {
			const { redactSteering } = await loadRedaction();
			registry.steer(id, await redactSteering(pi, ctx, text, parent.routing.config.exemptExtensions), "user");
		},
		async transcript(id, ctx) {
			const { openTranscript } = await loadTranscripts();
			const transcript = registry.session(id)?.sessionManager ?? openTranscript(ctx.sessionManager, registry.get(id));
			return transcript?.getBranch() ?? [];
		},
		async diff(id) {
			const { workspace } = registry.get(id);
			return workspace ? workspaces().diff(workspace) : "";
		},
		async apply(id, ctx) {
			const report = registry.get(id);
			if (!hasEnded(report)) throw new Error(`${id} is still running. Wait for it, or stop it first.`);
			if (!report.workspace) throw new Error(`${id} never ran, so it has no work to apply.`);
			const workspace = await workspaces().apply(report.workspace, ctx);
			// The model was told that this work is not in the tree.
			const content = `The user merged the kept work of ${id} into the working tree.`;
			if (workspace.landing?.state === "merged")
				pi.sendMessage({ customType: "tiller-applied", content, display: false }, { triggerTurn: false });
			return registry.amend(report, { type: "worked", workspace });
		},
	};
	return delegation;
}
