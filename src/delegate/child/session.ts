import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
	type AgentSession,
	type BuildSystemPromptOptions,
	createAgentSession,
	type NormalizedBuildSystemPromptOptions,
	SessionManager,
	SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { SKILLS_DIR } from "../../host/package.ts";
import type { UsableModel } from "../../models/resolve.ts";
import type { Job } from "../job.ts";
import { childTool } from "./tools.ts";

/** A real Pi session with the parent's instructions, the agent's role, and none of the user's extensions. */
export async function startChild(
	job: Job,
	{ model, ref }: UsableModel,
	transcript?: SessionManager,
): Promise<AgentSession> {
	const { ctx, parent, report } = job;
	const { granted, missing } = await job.tools.grant(ctx, job.agent.tools, job.signal);
	job.signal.throwIfAborted();
	if (missing.length > 0) report.notes.push(`ran without tools that the parent cannot lend: ${missing.join(", ")}`);

	const { loader, pi } = await job.runtime.takeResources();
	pi.on("before_agent_start", ({ systemPromptOptions }) => instruct(systemPromptOptions, job));
	pi.on("after_provider_response", async ({ headers }, child) => {
		if (child.model) (await parent.models.quota(ctx.modelRegistry))?.observe(child.model, headers);
	});
	job.runtime.connect(model.provider);
	const { session } = await createAgentSession({
		cwd: ctx.cwd,
		model,
		thinkingLevel: ref.thinking,
		modelRuntime: job.runtime.models,
		settingsManager: SettingsManager.inMemory(
			{ ...parent.pi.getSettings(), cacheWarming: "off" },
			{ projectTrusted: ctx.isProjectTrusted() },
		),
		sessionManager: transcript ?? transcriptOf(job),
		resourceLoader: loader,
		customTools: granted.map((tool) => childTool(job, tool)),
		// Named one by one, so that none of the child's own built-in tools exists. The editor only calls the others.
		tools: [...granted.map(({ name }) => name), "str_replace_editor"],
	});
	// Not print mode, where notices go to stderr and would garble the parent's screen.
	await session.bindExtensions({ mode: "rpc", onError: ({ error }) => report.notes.push(`internal error: ${error}`) });
	if (!job.resumes) session.setSessionName(`subagent ${report.id}`);
	return session;
}

/** `pi --continue` looks only at the files directly in the session folder. */
function transcriptOf({ ctx, resumes }: Job): SessionManager {
	if (resumes?.transcript) {
		const transcript = SessionManager.open(resumes.transcript, undefined, ctx.cwd);
		if (resumes.lastEntry) transcript.branch(resumes.lastEntry);
		return transcript;
	}
	const parentSession = ctx.sessionManager.getSessionFile();
	const folder = parentSession
		? join(ctx.sessionManager.getSessionDir(), "subagents")
		: mkdtempSync(join(tmpdir(), "pi-tiller-"));
	return SessionManager.create(ctx.cwd, folder, { parentSession });
}

/** The parent's instructions and skills, then the agent's role. */
function instruct(options: NormalizedBuildSystemPromptOptions, job: Job): void {
	const parent = job.parent.promptOptions();
	// That section explains tools which a child does not have.
	const { mcp_servers: _servers, ...sections } = parent?.sections ?? {};
	Object.assign(options, {
		customPrompt: parent?.customPrompt,
		appendSystemPrompt: [parent?.appendSystemPrompt, job.agent.role, limitsOf(job)].filter(Boolean).join("\n\n"),
		contextFiles: parent?.contextFiles ?? [],
		skills: parent?.skills?.filter(({ filePath }) => !filePath.startsWith(SKILLS_DIR)) ?? [],
		promptGuidelines: parent?.promptGuidelines ?? [],
		sections,
	} satisfies Partial<BuildSystemPromptOptions>);
}

function limitsOf({ writable }: Job): string {
	const scope =
		writable && (writable.length > 0 ? `Change only these paths: ${writable.join(", ")}.` : "Change no file.");
	return ["You are a subagent, and your last message is your report. Do not commit or push.", scope]
		.filter(Boolean)
		.join(" ");
}
