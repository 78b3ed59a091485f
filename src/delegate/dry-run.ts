import { createAssistantMessageEventStream, fauxAssistantMessage, fauxToolCall } from "@earendil-works/pi-ai";
import { type ExtensionContext, SessionManager } from "@earendil-works/pi-coding-agent";
import { admit } from "./admit.ts";
import { readAgents } from "./agents/agents.ts";
import { queuedReport } from "./child/report.ts";
import { startChild } from "./child/session.ts";
import type { Crew } from "./job.ts";
import { runJob } from "./run-job.ts";

/**
 * Takes a child through one tool call and an answer, so that the first real one finds that code compiled.
 * It has canned replies, and no tools, quota or transcript: nothing is sent, run or stored.
 */
export async function dryRun(crew: Crew, session: ExtensionContext): Promise<void> {
	const agents = readAgents(session.cwd).filter(({ scope }) => scope === "user");
	const task = { agent: agents[0]?.name, task: "Dry run." };
	const report = queuedReport(task);
	const ctx = { ...session, tools: [], executeTool: () => Promise.reject(new Error("A dry run has no tools.")) };
	const admitted = await admit(task, report, { ctx, agents, approve: async () => undefined });
	const parent = { ...crew.parent, quota: async () => undefined };
	const agent = { ...admitted.agent, tools: [] };
	const { signal } = new AbortController();
	await runJob({ ...crew, ...admitted, parent, agent, ctx, signal, task, report, show() {} }, startCannedChild);
}

const startCannedChild: typeof startChild = async (job, model) => {
	const child = await startChild(job, model, SessionManager.inMemory(job.ctx.cwd));
	const replies = [fauxAssistantMessage(fauxToolCall("none", {}), { stopReason: "toolUse" })];
	child.agent.streamFunction = () => {
		const message = replies.shift() ?? fauxAssistantMessage("Done.");
		const stream = createAssistantMessageEventStream();
		stream.push({ type: "start", partial: message });
		stream.push({ type: "done", reason: "stop", message });
		return stream;
	};
	return child;
};
