import type {
	AgentToolResult,
	AgentToolUpdateCallback,
	ExtensionContext,
	ExtensionToolContext,
} from "@earendil-works/pi-coding-agent";
import pLimit from "p-limit";
import { parseModelRef } from "../config/model-ref.ts";
import { messageOf } from "../errors.ts";
import { realPathOf } from "../host/paths.ts";
import { type Admission, admit } from "./admit.ts";
import { type Agent, readAgents } from "./agents/agents.ts";
import { projectApprovals } from "./approval.ts";
import { ABORTED, type ChildReport, queuedReport, type SubagentDetails } from "./child/report.ts";
import { createChildRuntime } from "./child/runtime.ts";
import { dialogTurns } from "./dialogs.ts";
import { dryRun } from "./dry-run.ts";
import type { Crew, Job } from "./job.ts";
import type { Parent } from "./parent.ts";
import { parentTools } from "./parent-tools.ts";
import { concurrency, type SubagentCall, type Task, tasksOf, withPrevious } from "./request.ts";
import { resultOf } from "./result.ts";
import { runJob } from "./run-job.ts";
import { createLedger } from "./workspace/ledger.ts";

const DRY_RUN_DELAY_MS = 30;

export type Dispatcher = (
	call: SubagentCall,
	ctx: ExtensionToolContext,
	signal: AbortSignal | undefined,
	onUpdate: AgentToolUpdateCallback<SubagentDetails> | undefined,
) => Promise<AgentToolResult<SubagentDetails>>;

/** Does the one-time set-up, and returns what runs each call of the tool. */
export async function createDispatcher(parent: Parent, session: ExtensionContext, known: Agent[]): Promise<Dispatcher> {
	const takeTurn = dialogTurns(parent.pi);
	const approve = projectApprovals(parent.routing.config, takeTurn);
	const runtime = await createChildRuntime(session.modelRegistry, parent.equipChild);
	const crew: Crew = {
		parent,
		runtime,
		tools: parentTools(parent.pi, takeTurn),
		ledger: createLedger(realPathOf(session.cwd)),
	};
	const slots = pLimit(1);
	const busy = new Set<string>();
	/** The children of the calls that one reply made. Pi starts those calls together. */
	let ofThisReply: ChildReport[] = [];
	parent.pi.on("turn_start", () => {
		ofThisReply = [];
	});
	for (const ref of known.flatMap(({ model = "" }) => parseModelRef(model) ?? [])) runtime.connect(ref.provider);
	// A dry run that fails has cost nothing, and one that the first call overtakes is not needed.
	const warmUp = setTimeout(() => dryRun(crew, session).catch(() => {}), DRY_RUN_DELAY_MS).unref();

	function run(job: Job): Promise<void> {
		const { report } = job;
		if (busy.has(report.id)) return Promise.resolve(refuse(report, `${report.id} is already being resumed.`));
		busy.add(report.id);
		return slots(() => runJob(job)).finally(() => busy.delete(report.id));
	}

	return async (call, ctx, signal = new AbortController().signal, onUpdate) => {
		clearTimeout(warmUp);
		slots.concurrency = concurrency();
		const { tasks, isChain } = tasksOf(call);
		const children = tasks.map(queuedReport);
		ofThisReply.push(...children);
		const show = () => onUpdate?.({ content: [], details: { children: children.map((child) => ({ ...child })) } });
		const admission: Admission = {
			ctx,
			agents: readAgents(ctx.cwd),
			approve: oncePerAgent((agent) => approve(agent, ctx, signal)),
		};
		const admitted = await Promise.all(
			children.map(async (report, index): Promise<Job | undefined> => {
				const task = tasks[index] as Task;
				try {
					return { ...crew, ...(await admit(task, report, admission)), ctx, signal, task, report, show };
				} catch (error) {
					if (signal.aborted) return void Object.assign(report, ABORTED);
					return void refuse(report, messageOf(error));
				}
			}),
		);
		const jobs = admitted.filter((job) => job !== undefined);
		if (!isChain) await Promise.all(jobs.map(run));
		else if (jobs.length === tasks.length) await runChain(jobs, run);
		for (const child of children.filter(({ outcome }) => outcome === "queued")) {
			Object.assign(child, { outcome: "skipped", reason: "another step of the chain did not succeed" });
		}
		return resultOf(children, ofThisReply);
	};
}

async function runChain(jobs: Job[], run: (job: Job) => Promise<void>): Promise<void> {
	let previous = "";
	for (const job of jobs) {
		await run({ ...job, task: withPrevious(job.task, previous) });
		if (job.report.outcome !== "done") return;
		previous = job.report.answer;
	}
}

function refuse(report: ChildReport, reason: string): void {
	Object.assign(report, { outcome: "refused", reason });
}

/** A no is not remembered, but it does answer for every task of the same call. */
function oncePerAgent(ask: Admission["approve"]): Admission["approve"] {
	const answers = new Map<Agent, Promise<string | undefined>>();
	return (agent) => {
		const answer = answers.get(agent) ?? ask(agent);
		answers.set(agent, answer);
		return answer;
	};
}
