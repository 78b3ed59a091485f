import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { ModelId } from "../config/model-ref.ts";
import { matchesModel } from "../config/optimizer.ts";
import { claimTool } from "../host/tools.ts";
import { lazy } from "../lazy.ts";
import { withoutTools } from "./declarations.ts";
import { editorTool } from "./editor/tool.ts";
import { EDITOR_TOOL, type OpeningHost, type OpeningSession } from "./session.ts";

const loadRequest = lazy(() => import("./request.ts"));
const loadLending = lazy(() => import("../host/lending.ts"));
const loadLastingShell = lazy(() => import("./lasting-shell.ts"));
const loadDump = lazy(() => import("./dump.ts"));

/** The model that answers next, if it is one that the user's `models` list names. */
export function matchingModel(host: OpeningHost, ctx: ExtensionContext): ModelId | undefined {
	const model = host.answering(ctx);
	return model && matchesModel(host.config(), model) ? model : undefined;
}

export function installOpening(pi: ExtensionAPI, host: OpeningHost): OpeningSession {
	const session: OpeningSession = { ...host, pi, ownTools: [], said: new Set() };
	let takeBackTools: (() => void) | undefined;

	function endLoan(): void {
		takeBackTools?.();
		takeBackTools = undefined;
	}

	pi.on("session_start", (_event, ctx) => {
		if (!session.ownTools.includes(EDITOR_TOOL) && claimTool(pi, ctx, editorTool)) session.ownTools.push(EDITOR_TOOL);
	});

	pi.on("before_agent_start", (event) => {
		session.promptOptions = event.systemPromptOptions;
	});

	// Pi notes what it declares before this event and what it can run after it, so a loan here is never recorded.
	pi.on("turn_start", async (_event, ctx) => {
		const { opening } = host.config();
		if (opening === "core") {
			const { lendableTools, lendTools } = await loadLending();
			const names = lendableTools(pi, ctx.sessionManager.getBranch());
			if (names.length > 0) takeBackTools = lendTools(pi, names);
		}
		if (opening === "always-minimal" && hasPiShell(pi)) (await loadLastingShell()).useLastingShell(session, ctx.cwd);
	});

	pi.on("context_with_system", async ({ messages }, ctx) => {
		endLoan();
		session.sent = undefined;
		const model = matchingModel(host, ctx);
		const shaped = model && (await (await loadRequest()).shapeRequest(session, ctx, model, messages));
		const unseen = session.ownTools.filter((name) => name !== "bash");
		return { messages: shaped ?? withoutTools(messages, unseen) };
	});

	// A request can fail before its context is built.
	pi.on("agent_end", endLoan);

	pi.on("before_provider_request", async ({ payload }, ctx) => {
		const isMinimal = session.sent === "minimal" || session.sent === "always-minimal";
		const body = isMinimal ? (await loadRequest()).withoutStrict(payload) : payload;
		if (process.env.PI_DSH_OPTIMIZER_DUMP === "1") (await loadDump()).dumpPayload(ctx, body);
		return body;
	});

	return session;
}

function hasPiShell(pi: ExtensionAPI): boolean {
	return pi.getAllTools().some(({ name, sourceInfo }) => name === "bash" && sourceInfo.source === "builtin");
}
