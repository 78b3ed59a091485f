// Decides which role gets a request.
//
// The route state on the branch holds the conversation's phase. What was stored after it is read
// in order: typed messages and tool results each advance the phase (`phase.ts`). A decision model
// may then overrule the rules for the newest message, and a pin overrules both.
import { contentText, type UserMessage } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { isRealReply, isUserEntry, lastRealReply, type UserEntry } from "../branch/entries.ts";
import { branchReducer, type History, walkBack } from "../branch/history.ts";
import type { Roles, RoutingConfig } from "../config/routing.ts";
import { senderOf } from "../host/inbox.ts";
import { readTurn } from "../task/turn.ts";
import { changedCode } from "./code-edit.ts";
import { askDecisionModel, type Question } from "./decision-model.ts";
import { afterChoice, afterCodeEdit, afterMessage, firstPhase, ROUTINE, startTask } from "./phase.ts";
import { type Assignment, isStateEntry, type Phase, PIN_ENTRY, pinnedRole, routeStateOf } from "./route-state.ts";

/** `isNew` when the model is chosen afresh; otherwise it stays where it is. */
export type NextAssignment = Assignment & { isNew: boolean };

interface Reading {
	phase?: Phase;
	messageId?: string;
	hasNewTask?: boolean;
	/** The newest message, while no model has answered it and the rules alone have judged it. */
	open?: Question & { before?: Phase };
}

/** Messages sent to a model picked by hand are read too, but no more than this many. */
const MESSAGES_READ = 20;
/** From either size on, a conversation counts as long. */
const LONG = { messages: 4, tokens: 40_000 };

/** The role for the request that Pi is about to send. May ask the decision model. */
export async function assignRequest(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	{ roles, classifier }: RoutingConfig,
	signal?: AbortSignal,
): Promise<NextAssignment> {
	const history = ctx.sessionManager;
	const reading = readBranch(history, roles);
	const { open, phase } = reading;
	if (!classifier || !open || !phase || pinnedRole(history)) return assignmentOf(reading, history);
	const choice = await askDecisionModel(pi, ctx, classifier, open, signal);
	return assignmentOf({ ...reading, phase: choice ? afterChoice(open.before, phase, choice) : phase }, history);
}

/** The role for the branch's next request, or for `text` as its next message. Calls no model. */
export function assignByRules(ctx: ExtensionContext, { roles }: RoutingConfig, text?: string): NextAssignment {
	const history = ctx.sessionManager;
	const reading = readBranch(history, roles);
	return assignmentOf(text === undefined ? reading : readTyped(reading, text, history, roles), history);
}

function assignmentOf(
	{ phase = startTask(ROUTINE), messageId, hasNewTask }: Reading,
	history: History,
): NextAssignment {
	const state = routeStateOf(history);
	const pin = phase.hold === "use" ? undefined : pinnedRole(history);
	const role = pin ?? phase.role;
	const why = pin ? "pinned with /tiller pin" : state?.pinned && !hasNewTask ? "the pin was lifted" : phase.why;
	const isNew = role !== state?.role || hasNewTask === true;
	const hold = pin ? undefined : phase.hold;
	return { role, why, hold, hasImage: phase.hasImage, pinned: pin !== undefined, phase, messageId, isNew };
}

function readBranch(history: History, roles: Roles | undefined): Reading {
	const unread: SessionEntry[] = [];
	let reading: Reading = {};
	let messages = 0;
	for (const entry of walkBack(history)) {
		if (isStateEntry(entry) && entry.data) {
			const { phase, messageId, role, why, hasImage, pinned } = entry.data.state;
			// Release 0.1.0 stored a role but no phase.
			reading = { messageId, phase: phase ?? (pinned ? undefined : startTask({ role, why }, hasImage)) };
			break;
		}
		unread.push(entry);
		if (isUserEntry(entry) && ++messages === MESSAGES_READ) break;
	}
	return unread.reduceRight((sum, entry) => readEntry(sum, entry, history, roles), reading);
}

function readEntry(reading: Reading, entry: SessionEntry, history: History, roles: Roles | undefined): Reading {
	const { phase } = reading;
	if (isUserEntry(entry)) {
		const { content } = entry.message;
		const { origin, role } = senderOf(entry, history);
		const read = { ...reading, messageId: entry.id };
		if (role) {
			const held = startTask({ role, why: "sent with /tiller use", hold: "use" }, holdsImage(content));
			return { messageId: entry.id, phase: held, hasNewTask: true };
		}
		// Steering and an extension's message belong to the work in hand, if there is any.
		if (origin !== "user" && phase) return { ...read, phase: withImage(phase, content) };
		const typed = readTyped(read, content, history, roles, entry);
		return origin === "user" ? typed : { ...typed, open: undefined };
	}
	if (!phase) return reading;
	if (isRealReply(entry)) return { ...reading, open: undefined };
	if (entry.type === "custom" && entry.customType === PIN_ENTRY && phase.hold === "use") {
		return { ...reading, phase: { ...phase, hold: undefined } };
	}
	if (entry.type !== "message" || entry.message.role !== "toolResult") return reading;
	const next = changedCode(entry.message, walkBack(history, entry)) ? afterCodeEdit(phase) : phase;
	return { ...reading, phase: withImage(next, entry.message.content) };
}

/** Without `entry`, the message is read as if it came next. */
function readTyped(
	reading: Reading,
	content: UserMessage["content"],
	history: History,
	roles: Roles | undefined,
	entry?: UserEntry,
): Reading {
	const [text, before, answer] = [contentText(content), reading.phase, answerBefore(history, entry)];
	const hasImage = holdsImage(content);
	const turn = readTurn(text, answer ?? "");
	const message = { ...turn, hasImage, followsReply: answer !== undefined, isLate: isLong(history) };
	const phase = before ? afterMessage(before, message, pinnedRole(history) ? undefined : roles) : firstPhase(message);
	const hasEscalated = phase.hold === "escalation" && phase.role !== before?.role && turn.failure !== undefined;
	const isSettled = hasImage || hasEscalated || phase.hold === "use";
	return {
		messageId: reading.messageId,
		phase,
		hasNewTask: reading.hasNewTask || turn.newTask !== undefined,
		open: isSettled ? undefined : { text, lastAnswer: answer ?? "", role: before?.role, before },
	};
}

/** The text of the reply that a message responds to, if one came since the message before. */
function answerBefore(history: History, message: UserEntry | undefined): string | undefined {
	for (const entry of walkBack(history, message)) {
		if (isRealReply(entry)) return contentText(entry.message.content);
		if (isUserEntry(entry)) break;
	}
	return undefined;
}

const messagesSinceCompaction = branchReducer(
	0,
	(count, entry) => (entry.type === "compaction" ? 0 : count + Number(isUserEntry(entry))),
	({ type }) => type === "compaction",
);

function isLong(history: History): boolean {
	const { input = 0, cacheRead = 0, cacheWrite = 0 } = lastRealReply(history)?.message.usage ?? {};
	return input + cacheRead + cacheWrite >= LONG.tokens || messagesSinceCompaction(history) > LONG.messages;
}

function withImage(phase: Phase, content: UserMessage["content"]): Phase {
	return holdsImage(content) ? { ...phase, hasImage: true } : phase;
}

function holdsImage(content: UserMessage["content"]): boolean {
	return typeof content !== "string" && content.some(({ type }) => type === "image");
}
