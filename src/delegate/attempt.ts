import { type AssistantMessage, contentText } from "@earendil-works/pi-ai";
import type { AgentSession } from "@earendil-works/pi-coding-agent";
import { authorOf } from "../branch/entries.ts";
import { formatModelId } from "../config/model-ref.ts";
import { providerFault } from "../models/fault.ts";
import { addUsage } from "../models/usage.ts";
import { oneLine } from "../ui/say.ts";
import type { Job } from "./job.ts";
import { describeCall } from "./parent-tools.ts";

/** Both fields are absent when the child answered. */
export interface Attempt {
	/** What went wrong at the provider. Another model may take over. */
	fault?: string;
	/** What went wrong with the task. */
	failure?: string;
}

/** Runs the child on its current model until it settles, and keeps its report current. */
export async function attempt(job: Job, session: AgentSession, start: () => Promise<void>): Promise<Attempt> {
	const { report } = job;
	const idleMs = session.settingsManager.getHttpIdleTimeoutMs();
	let reply: AssistantMessage | undefined;
	let silence: NodeJS.Timeout | undefined;
	let wasSilent = false;

	// Just ahead of Pi's own timer, whose error Pi would retry.
	const awaitProvider = () =>
		setTimeout(() => {
			wasSilent = true;
			void session.abort();
		}, idleMs * 0.97);

	function act(action: string): void {
		if (report.action === action) return;
		report.action = action;
		job.show();
	}

	const unsubscribe = session.subscribe((event) => {
		if (event.type === "turn_start") {
			// An abort that came between two runs, as after a cut loop, found nothing to stop.
			if (job.signal.aborted || wasSilent) void session.abort();
			if (idleMs > 0) silence = awaitProvider();
			act("waiting for the model");
		} else if (event.type === "message_update") {
			silence?.refresh();
			act(event.assistantMessageEvent.type.startsWith("thinking") ? "thinking" : "writing");
		} else if (event.type === "message_end" && event.message.role === "assistant") {
			clearTimeout(silence);
			reply = event.message;
			addUsage(report.usage, formatModelId(authorOf(reply)), reply.usage);
			report.answer = contentText(reply.content).trim() ? contentText(reply.content) : report.answer;
		} else if (event.type === "compaction_end" && event.result?.usage && session.model) {
			addUsage(report.usage, formatModelId(session.model), event.result.usage);
		} else if (event.type === "tool_execution_start" && !event.parentToolCallId) {
			act(describeCall(event.toolName, event.args ?? {}));
		} else if (event.type === "auto_retry_start") {
			act(`retrying after ${oneLine(event.errorMessage, 80)}`);
		}
	});
	try {
		await start();
	} finally {
		clearTimeout(silence);
		unsubscribe();
	}
	return wasSilent ? { fault: `silent for ${idleMs / 1000} s, the idle timeout` } : judge(reply);
}

function judge(reply: AssistantMessage | undefined): Attempt {
	if (!reply) return { failure: "it gave no answer" };
	const fault = providerFault(reply);
	if (fault) return { fault };
	if (reply.stopReason === "error") return { failure: oneLine(reply.errorMessage ?? "the request failed", 400) };
	if (reply.stopReason === "length") return { failure: "its answer was cut off at the output limit" };
	if (reply.stopReason !== "stop") return { failure: "it stopped before its answer was complete" };
	return contentText(reply.content).trim() ? {} : { failure: "its answer was empty" };
}
