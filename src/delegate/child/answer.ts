// Finds a child's answer. That is its last message, but some models write their report beside a
// tool call, and then end with "Done." or "See above."
import { type AssistantMessage, contentText } from "@earendil-works/pi-ai";
import { hasToolCall } from "../../branch/entries.ts";

/** A message under this size may be a remark. A longer one has something to say. */
const REMARK_BYTES = 200;
const POINTS_BACK =
	/\b(?:above|earlier|previous(?:ly)?|preceding|already)\b|[如见以]上|上[面述文方一]|前[面文述]|刚才/i;
const ANNOUNCES_A_STEP =
	/\b(?:let me|let['’]s|I['’]ll|I will|I need to|going to)\b|^(?:now|next|first|\w+ing)\b|[:：…]$|让我|我[先来将再]|接下来|现在|正在/i;

const textOf = ({ content }: AssistantMessage) => contentText(content);
const sizeOf = (reply: AssistantMessage) => Buffer.byteLength(textOf(reply));
const isRemark = (reply: AssistantMessage) =>
	sizeOf(reply) < REMARK_BYTES && ANNOUNCES_A_STEP.test(textOf(reply).trim());

/** `earlier` are the replies before it that had any text, oldest first. */
export function answerOf(last: AssistantMessage, earlier: AssistantMessage[]): string {
	const report = reportBehind(last, earlier);
	return report && textOf(report) !== textOf(last) ? `${textOf(report)}\n\n${textOf(last)}` : textOf(last);
}

function reportBehind(last: AssistantMessage, earlier: AssistantMessage[]): AssistantMessage | undefined {
	const previous = earlier.at(-1);
	const pointsBack = sizeOf(last) < REMARK_BYTES && POINTS_BACK.test(textOf(last));
	// "Let me clean up" may stand between the report and the end.
	if (pointsBack) return earlier.findLast((reply) => !isRemark(reply)) ?? previous;
	const saysMore = previous && hasToolCall(previous) && !isRemark(previous) && sizeOf(previous) > sizeOf(last);
	return saysMore ? previous : undefined;
}
