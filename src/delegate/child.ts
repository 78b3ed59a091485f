import { setImmediate } from "node:timers/promises";
import type { AgentSession } from "@earendil-works/pi-coding-agent";
import { isRealReply } from "../branch/entries.ts";
import { isUserEntry } from "../branch/user-input.ts";
import { formatModelId, formatModelRef, sameModel } from "../config/model-ref.ts";
import { type Choice, chooseModel } from "../models/choose.ts";
import type { UsableModel } from "../models/resolve.ts";
import { notesIn } from "../ui/notes.ts";
import { attempt } from "./attempt.ts";
import type { startChild } from "./child/session.ts";
import type { Job } from "./job.ts";

/** Runs the child, moving down its models on provider faults. Resolves to why it failed, if it did. */
export async function runChild(job: Job, start: typeof startChild): Promise<string | undefined> {
	const { report, signal } = job;
	const faults = new Map<string, string>();
	let choice = await choose(job, faults);
	if (!choice.chosen) return `no model could run it: ${choice.passedOver.join("; ")}`;

	const session = await start(job, choice.chosen);
	const entriesBefore = session.sessionManager.getEntries().length;
	const abort = () => void session.abort();
	signal.addEventListener("abort", abort);
	report.transcript = session.sessionFile;
	try {
		for (; choice.chosen; choice = await choose(job, faults)) {
			const { ref } = choice.chosen;
			if (faults.size > 0 || job.resumes) await switchModel(job, session, choice.chosen);
			const hasSpare = choice.later.some((later) => !sameModel(later, ref) && !faults.has(formatModelId(later)));
			allowRetries(job, session, !hasSpare);
			report.model = formatModelRef(ref);
			const { fault, failure } = await attempt(job, session, () => send(job, session, entriesBefore));
			if (!fault || signal.aborted) return failure;
			faults.set(formatModelId(ref), `failed (${fault})`);
		}
		return `no model could finish it: ${choice.passedOver.join("; ")}`;
	} finally {
		signal.removeEventListener("abort", abort);
		if (choice.chosen) report.notes.push(...notesAbout(choice));
		const repairs = notesIn(session.sessionManager.getEntries().slice(entriesBefore));
		report.notes.push(...new Set(repairs.filter(({ kind }) => kind !== "asked-again").map(({ text }) => text)));
		report.lastEntry = session.sessionManager.getLeafId() ?? undefined;
		session.dispose();
	}
}

async function choose({ models, ctx, parent, signal }: Job, faults: Map<string, string>): Promise<Choice> {
	const guard = await parent.models.quota(ctx.modelRegistry);
	return chooseModel(models, {
		registry: ctx.modelRegistry,
		objection: ({ ref }) => faults.get(formatModelId(ref)),
		quota: async (ref) => guard?.check(ref, { signal }),
	});
}

function notesAbout({ chosen, passedOver }: Choice): string[] {
	const fallback =
		chosen && passedOver.length > 0 && `fell back to ${formatModelRef(chosen.ref)}: ${passedOver.join("; ")}`;
	return [fallback, chosen?.clamped].filter((note) => typeof note === "string");
}

async function switchModel(job: Job, session: AgentSession, { model, ref }: UsableModel): Promise<void> {
	job.runtime.connect(model.provider);
	await session.setModel(model);
	session.setThinkingLevel(ref.thinking);
}

/** Waiting for a failed model is worth it only when there is no other. */
function allowRetries({ parent }: Job, session: AgentSession, allowed: boolean): void {
	const { retry } = parent.pi.getSettings();
	const provider = { ...retry?.provider, maxRetries: allowed ? retry?.provider?.maxRetries : 0 };
	session.settingsManager.applyOverrides({ retry: { enabled: allowed && retry?.enabled !== false, provider } });
}

/** A later model takes over the work done so far. If there is none, it gets the task as the first did. */
async function send({ task, signal }: Job, session: AgentSession, entriesBefore: number): Promise<void> {
	const entries = session.sessionManager.getEntries().slice(entriesBefore);
	const asked = entries.findLast(isUserEntry);
	const hasBegun = entries.some(isRealReply);
	if (asked && !hasBegun) await session.navigateTree(asked.id);
	// One turn of the event loop frees the connection that the last reply came on, which saves a handshake.
	await setImmediate();
	signal.throwIfAborted();
	if (!hasBegun) return session.prompt(task.task, { expandPromptTemplates: false });
	const content = "The last request failed at the provider. Carry on with the task from where it stands.";
	return session.sendCustomMessage({ customType: "tiller-fallback", content, display: false }, { triggerTurn: true });
}
