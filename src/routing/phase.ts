// The phases of a conversation, as pure steps from one to the next.
//
// A conversation is planning or building, and stays so until something sure ends that. A
// specialist (docs, vision) interrupts either and then hands back. Each change of model loses the
// prompt cache, so doubt leaves things as they are.

import { formatModelRef } from "../config/model-ref.ts";
import type { Role, Roles } from "../config/routing.ts";
import type { Turn } from "../task/turn.ts";
import type { Duty, Phase } from "./route-state.ts";

/** A message that the user typed, and where it stands in the conversation. */
export interface Message extends Turn {
	hasImage: boolean;
	/** A model has answered since the message before, so there was an attempt that could fail. */
	followsReply: boolean;
	/** The conversation is so long that only a sure sign is worth its cache. */
	isLate: boolean;
}

export const ROUTINE: Duty = { role: "routine", why: "a new task" };

const RUNGS: Role[] = ["routine", "complex", "plan"];
const FAILURES_TO_ESCALATE = 2;

export function startTask(duty: Duty, hasImage = false): Phase {
	return { ...duty, hasImage, failures: 0 };
}

export function firstPhase(message: Message): Phase {
	return startTask(dutyOf(message), message.hasImage);
}

function dutyOf({ work, cue, isSure, hasImage, asks, newTask }: Message): Duty {
	if (hasImage) return { role: "vision", why: "the message has an image", isBrief: asks };
	if (work === "plan") return { role: work, why: `you asked for ${isSure ? "a plan" : "advice"}`, isBrief: !isSure };
	if (work === "docs") return { role: work, why: "a writing task", isBrief: !newTask };
	return cue ? { role: work, why: cue } : ROUTINE;
}

/** The phase after a message. Without `ladder`, the roles to climb, nothing escalates. */
export function afterMessage(phase: Phase, message: Message, ladder: Roles | undefined): Phase {
	const startsTask =
		message.newTask === "sure" ||
		(message.newTask === "likely" && !message.asks && (!message.isLate || phase.hold !== undefined));
	if (phase.hold === "use") {
		return startsTask ? firstPhase(message) : { ...phase, hasImage: phase.hasImage || message.hasImage };
	}
	if (message.hasImage) return interrupt(startsTask ? startTask(ROUTINE) : phase, dutyOf(message), true);

	const next = follow(phase, message, startsTask);
	const hasFailed = message.failure && message.followsReply && !isPlanning(next);
	const failures = hasFailed && ladder ? phase.failures + 1 : 0;
	const escalates = ladder && failures >= FAILURES_TO_ESCALATE && message.failure === "sure";
	return (escalates && escalate(next, ladder)) || { ...next, failures };
}

function follow(phase: Phase, message: Message, startsTask: boolean): Phase {
	if (isSpecialist(phase)) {
		if (keepsSpecialist(phase, message, startsTask)) return phase;
		return follow(handBack(phase, `the ${phase.role} work is done`), message, startsTask);
	}
	return isPlanning(phase) ? followPlanning(phase, message, startsTask) : followBuilding(phase, message, startsTask);
}

/** Most of what a planner is told edits its plan. Where that is wrong, its first edit tells. */
function followPlanning(phase: Phase, message: Message, startsTask: boolean): Phase {
	const { work, isSure, topic, asks, givesOrder, failure, newTask } = message;
	if (message.goesAhead && !(newTask === "sure" && work !== "routine" && isSure))
		return handBack(phase, "you said to go ahead");
	if (work === "plan" || topic === "plan") return { ...phase, isBrief: phase.isBrief && !(work === "plan" && isSure) };
	if (startsTask && (isSure || topic === "look" || topic === "code")) return firstPhase(message);
	const turnsToCode = (topic === "code" && newTask && !asks) || (failure && (topic === "code" || topic === "look"));
	const actsOnAdvice = phase.isBrief && (failure || (givesOrder && !asks));
	return turnsToCode || actsOnAdvice || message.followsDelivery
		? handBack(phase, "the talk has turned to code")
		: phase;
}

function followBuilding(phase: Phase, message: Message, startsTask: boolean): Phase {
	const { work, isSure, newTask, isLate } = message;
	if (message.failure) return phase;
	const next = startsTask ? startTask(ROUTINE) : phase;
	// Late in a conversation, a small change to the docs is not worth two changes of model.
	const isConvincing = isSure ? newTask || !isLate || work !== "docs" : newTask && !isLate;
	if (work === "routine" || !isConvincing) return next;
	if (work === "complex") return newTask ? firstPhase(message) : phase;
	return interrupt(next, dutyOf(message));
}

function isPlanning({ role, hold }: Phase): boolean {
	return role === "plan" && !hold;
}

function isSpecialist({ role }: Phase): boolean {
	return role === "docs" || role === "vision";
}

function keepsSpecialist({ role, isBrief }: Phase, message: Message, startsTask: boolean): boolean {
	const { work, topic, newTask, asks, failure, givesOrder, isShort } = message;
	if (work === role) return true;
	if (topic === "code" || (work !== "routine" && message.isSure)) return false;
	if (role === "docs")
		return topic === "prose" || !(isBrief || newTask || topic === "look" || (topic && (failure || givesOrder)));
	return !isBrief && !startsTask && (failure !== undefined || (isShort && !asks && topic !== "chore"));
}

/** Gives the turn to a planner or a specialist, and remembers whom to hand back to. */
function interrupt(phase: Phase, duty: Duty, hasImage = false): Phase {
	const { role, why, hold, isBrief } = phase;
	const isBuilding = !isSpecialist(phase) && (!isPlanning(phase) || duty.role !== "plan");
	return { ...startTask(duty, hasImage), resumes: isBuilding ? { role, why, hold, isBrief } : phase.resumes };
}

function handBack({ resumes }: Phase, why: string): Phase {
	return startTask({ ...(resumes ?? ROUTINE), why });
}

/** One rung up, past any rung that would change nothing. At the top there is none. */
function escalate(phase: Phase, ladder: Roles): Phase | undefined {
	const from = isSpecialist(phase) ? (phase.resumes ?? ROUTINE).role : phase.role;
	const modelOf = (role: Role) => ladder[role].slice(0, 1).map(formatModelRef).join();
	const role = RUNGS.slice(RUNGS.indexOf(from) + 1).find((rung) => modelOf(rung) !== modelOf(from));
	return role && startTask({ role, why: "escalated after two failed tries", hold: "escalation" });
}

/** The phase after a file that is not prose has been changed. */
export function afterCodeEdit(phase: Phase): Phase {
	return isPlanning(phase) ? { ...handBack(phase, "the planner began to edit code"), hasImage: phase.hasImage } : phase;
}

/** The phase when a decision model has chosen `role`, and the rules had led from `before` to `ruled`. */
export function afterChoice(before: Phase | undefined, ruled: Phase, role: Role): Phase {
	// The model cannot know what has failed, so it does not undo an escalation.
	const descends = ruled.hold && RUNGS.slice(0, RUNGS.indexOf(ruled.role)).includes(role);
	if (role === ruled.role || descends) return ruled;
	if (role === before?.role) return { ...before, failures: ruled.failures };
	const duty = { role, why: "the decision model chose it" };
	return role === "routine" || role === "complex" ? startTask(duty) : interrupt(ruled, duty);
}
