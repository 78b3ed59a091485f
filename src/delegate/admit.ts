import { existsSync } from "node:fs";
import type { ExtensionToolContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { realPathOf, resolveToolPath } from "../host/paths.ts";
import { nearest } from "../models/resolve.ts";
import type { Agent } from "./agents/agents.ts";
import { modelsOf } from "./agents/models.ts";
import { type ChildReport, childrenIn } from "./child/report.ts";
import type { Job } from "./job.ts";
import type { Task } from "./request.ts";

export interface Admission {
	ctx: ExtensionToolContext;
	agents: Agent[];
	approve(agent: Agent): Promise<string | undefined>;
}

/** Settles who runs a task and under which limits, and writes that into its report. Throws why it is refused. */
export async function admit(
	task: Task,
	report: ChildReport,
	{ ctx, agents, approve }: Admission,
): Promise<Pick<Job, "agent" | "models" | "writable" | "resumes">> {
	const { sessionManager } = ctx;
	// A child that was resumed on several branches goes on from where this one left it.
	const earlier = task.resume
		? finishedChild(task, [...sessionManager.getEntries(), ...sessionManager.getBranch()])
		: undefined;
	const agent = findAgent(earlier?.agent ?? task.agent ?? "", agents);
	report.agent = agent.name;
	report.writable = task.writable ?? earlier?.writable;

	// Approval comes first: what is wrong with a file quotes it.
	const refusal = await approve(agent);
	if (refusal) throw new Error(refusal);
	const { models, problem, warnings } = modelsOf(agent, ctx.modelRegistry);
	if (problem) throw new Error(problem);
	report.notes.push(...warnings);
	if (task.verify && !ctx.tools.some(({ name }) => name === "bash")) {
		throw new Error("verify runs through the bash tool, which is not active in this session.");
	}
	const writable = report.writable?.map((path) => realPathOf(resolveToolPath(path, ctx.cwd)));
	return { agent, models, writable, resumes: earlier };
}

function findAgent(name: string, agents: Agent[]): Agent {
	const usable = agents.filter(({ shadowedBy }) => !shadowedBy);
	const agent = usable.find((agent) => agent.name.toLowerCase() === name.trim().toLowerCase());
	if (agent) return agent;
	const closest = nearest(name, usable, (agent) => agent.name);
	const names = usable.slice(0, 50).map((agent) => agent.name);
	const advice = closest
		? `The nearest is ${closest.name}. Agents: ${names.join(", ")}.`
		: "The user can make some with /tiller setup.";
	throw new Error(`There is no agent named ${JSON.stringify(name)}. ${advice}`);
}

function finishedChild({ resume, agent }: Task, entries: SessionEntry[]): ChildReport {
	const child = childrenIn(entries).findLast(({ id, transcript }) => id === resume && transcript);
	if (!child?.transcript) throw new Error(`No finished child of this session has the id ${JSON.stringify(resume)}.`);
	if (!existsSync(child.transcript)) throw new Error(`The transcript of ${child.id} is gone: ${child.transcript}`);
	if (agent && agent.toLowerCase() !== child.agent.toLowerCase()) {
		throw new Error(`${child.id} was run by ${child.agent}, so ${agent} cannot resume it.`);
	}
	return child;
}
