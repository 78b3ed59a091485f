import { contentText } from "@earendil-works/pi-ai";
import { messageOf } from "../errors.ts";
import { ABORTED, type Check } from "./child/report.ts";
import { startChild } from "./child/session.ts";
import { runChild } from "./child.ts";
import type { Job } from "./job.ts";

const CHECK_TAIL = { lines: 30, characters: 2000 };

/** Runs the child and then its check, and leaves the outcome in the job's report. Never rejects. */
export async function runJob(job: Job, start = startChild): Promise<void> {
	const { report, task } = job;
	const started = performance.now();
	const clock = () => {
		report.seconds = (performance.now() - started) / 1000;
		job.show();
	};
	const ticker = setInterval(clock, 1000);
	const deadline = task.timeout === undefined ? undefined : AbortSignal.timeout(Math.ceil(task.timeout * 1000));
	report.outcome = "running";
	try {
		job.signal.throwIfAborted();
		const signal = deadline ? AbortSignal.any([job.signal, deadline]) : job.signal;
		report.reason = await runChild({ ...job, signal }, start).catch(messageOf);
		if (report.reason && deadline?.aborted) report.reason = `timed out after ${task.timeout} s`;
		if (task.verify && report.transcript && !job.signal.aborted) {
			report.check = await verify(job, task.verify);
			if (report.check.exitCode !== 0) report.reason ??= "its check failed";
		}
	} catch (error) {
		report.reason = messageOf(error);
	}
	if (job.signal.aborted && (report.reason || (task.verify && !report.check))) {
		Object.assign(report, ABORTED);
	} else report.outcome = report.reason ? "failed" : "done";
	report.action = undefined;
	clearInterval(ticker);
	clock();
}

async function verify(job: Job, command: string): Promise<Check> {
	const { report, task, signal } = job;
	report.action = `checking: ${command}`;
	job.show();
	const input = task.timeout === undefined ? { command } : { command, timeout: task.timeout };
	const { result, isError } = await job.tools.run(job.ctx, { asker: report.id, name: "bash", input, signal });
	const { exit_code, output } = (result.structuredContent ?? {}) as { exit_code?: number; output?: string };
	const text = output ?? contentText(result.content);
	// An extension that replaces bash, or rewrites its result, leaves only the text and the error flag.
	const stated = /exited with code (\d+)\s*$/.exec(text.slice(-80))?.[1];
	return {
		command,
		exitCode: exit_code ?? (isError ? (stated ? Number(stated) : undefined) : 0),
		output: text.trimEnd().slice(-CHECK_TAIL.characters).toWellFormed().split("\n").slice(-CHECK_TAIL.lines).join("\n"),
	};
}
