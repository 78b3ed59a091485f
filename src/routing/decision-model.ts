// Asks the decision model that `"classifier"` names which role should take a message.
import { once } from "node:events";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { formatModelId, type ModelId } from "../config/model-ref.ts";
import { type Role, roleNamed } from "../config/routing.ts";
import { messageOf } from "../errors.ts";
import { redactPayload, redactText } from "../host/redaction.ts";
import { addNote } from "../ui/notes.ts";

export interface Question {
	text: string;
	lastAnswer: string;
	/** The role that has the conversation. Absent for the first message. */
	role?: Role;
}

const TIME_LIMIT_MS = 1500;
const CONFIDENT = 0.7;
/** How many characters are sent of each end of the message, and of the end of the last answer. */
const SENT = { message: 2000, answer: 600 };

const INSTRUCTIONS = `Which role should answer \`message\` in this conversation with a coding agent?
\`currentRole\` has answered so far, and \`lastAnswer\` is the end of its last answer.
Keep the current role unless the message asks for another kind of work.`;

const CRITERIA: Record<Role, string> = {
	plan: "A plan, an architecture or a technology decision, or questions and edits about one",
	routine: "Everyday coding, questions about code, commands, or an order to carry out a plan",
	complex: "A new task that spans a whole system or has a hard root cause",
	docs: "Writing or editing prose",
	vision: "Work that needs an image, a screenshot or a browser",
};

const QUESTIONS = { role: { type: "choice" as const, instructions: INSTRUCTIONS, criteria: CRITERIA } };

/** The problem that each session was last told of, so that a lasting one is shown once. */
const lastProblems = new WeakMap<ExtensionAPI, string | undefined>();

/** The role, if the model names one in time and is confident. Otherwise the rules decide. */
export async function askDecisionModel(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	id: ModelId,
	{ text, lastAnswer, role }: Question,
	cancel?: AbortSignal,
): Promise<Role | undefined> {
	const report = (problem?: string) => {
		if (problem && problem !== lastProblems.get(pi) && !cancel?.aborted) {
			addNote(pi, ctx, { kind: "classifier", text: `the rules chose the role, as ${formatModelId(id)} ${problem}` });
		}
		lastProblems.set(pi, problem);
		return undefined;
	};
	const model = ctx.modelRegistry.findOfType("classifier", id.provider, id.id);
	if (!model) return report("is not a decision model that Pi knows");

	const signal = AbortSignal.any([AbortSignal.timeout(TIME_LIMIT_MS), ...(cancel ? [cancel] : [])]);
	const ask = async () => {
		// Masks see the whole text, as one might not know a secret that was cut in two.
		const [message, answer] = [await redactText(pi, ctx, text), await redactText(pi, ctx, lastAnswer)];
		const state = {
			message: endsOf(message),
			currentRole: role ?? "none",
			lastAnswer: answer.slice(-SENT.answer).toWellFormed(),
		};
		const onPayload = (payload: unknown) => redactPayload(pi, ctx, payload);
		return ctx.modelRegistry.classify(model, { state, questions: QUESTIONS }, { signal, onPayload });
	};
	// A hook, or a provider from an extension, may ignore the signal.
	const result = await Promise.race([ask().catch(messageOf), once(signal, "abort").then(() => undefined)]);
	if (typeof result === "string") return report(`was not asked: ${result}`);

	if (result?.usage) pi.appendUsage({ kind: "classifier", provider: id.provider, model: id.id, usage: result.usage });
	if (!result || result.stopReason === "aborted") return report("did not answer in time");
	if (result.stopReason === "error") return report(`failed: ${result.errorMessage}`);
	report();
	const answer = result.answers.role;
	return answer?.type === "choice" && answer.confidence >= CONFIDENT ? roleNamed(answer.choice) : undefined;
}

function endsOf(text: string): string {
	const isLong = text.length > 2 * SENT.message;
	return (isLong ? `${text.slice(0, SENT.message)}\n…\n${text.slice(-SENT.message)}` : text).toWellFormed();
}
