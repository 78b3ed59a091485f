import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext, InputEvent } from "@earendil-works/pi-coding-agent";
import { matchesKey } from "@earendil-works/pi-tui";
import { addNote } from "../../ui/notes.ts";
import { hiddenMessage } from "../nudges.ts";
import type { Task } from "../task.ts";
import { LoopDetector } from "./detector.ts";
import { abortKeepingQueue } from "./queue.ts";

const MOST_RECOVERIES = 2;
const RESUME =
	"Your reasoning was going in circles and was cut off. Act now: make the next tool call, or give your final answer.";
const RESUMED = "the reasoning was looping, so it was cut and the model was told to act";
const STOPPED = `stopped: the reasoning looped again after ${MOST_RECOVERIES} recoveries`;

/** The reply as far as the loop's onset. Whatever arrived after that, calls included, is dropped. */
function upToOnset({ content }: AssistantMessage, onset: number): AssistantMessage["content"] {
	const thinking = content.map((block) => (block.type === "thinking" ? block.thinking : "")).join("");
	return onset > 0 ? [{ type: "thinking", thinking: thinking.slice(0, onset) }] : [];
}

/** Watches one reply's reasoning. On a loop it aborts the run, and starts another once Pi has settled. */
export class LoopWatch {
	readonly #detector = new LoopDetector();
	readonly #pi: ExtensionAPI;
	readonly #task: Task;
	readonly #queued: InputEvent[];
	#onset: number | undefined;

	constructor(pi: ExtensionAPI, task: Task, queued: InputEvent[]) {
		this.#pi = pi;
		this.#task = task;
		this.#queued = queued;
	}

	read(reasoning: string, ctx: ExtensionContext): void {
		if (this.#onset !== undefined) return;
		const onset = this.#detector.push(reasoning);
		// Reasoning that was already received is still delivered after the user's own abort.
		if (onset === undefined || ctx.signal?.aborted) return;
		this.#onset = onset;
		this.#task.cuts++;
		this.#cut(ctx);
	}

	/** The message to store for a reply that was cut. It is an aborted one even if the stream had time to end. */
	end(reply: AssistantMessage): AssistantMessage | undefined {
		if (this.#onset === undefined) return undefined;
		const errorMessage = this.#mayResume ? "Reasoning loop cut" : "Stopped: the reasoning kept looping";
		return { ...reply, content: upToOnset(reply, this.#onset), stopReason: "aborted", errorMessage };
	}

	get #mayResume(): boolean {
		return this.#task.cuts <= MOST_RECOVERIES;
	}

	#cut(ctx: ExtensionContext): void {
		const pi = this.#pi;
		const requeue = abortKeepingQueue(pi, ctx, this.#queued);
		let escaped = false;
		// The run is aborted already, so the key is the only sign of an Escape from here on.
		const stopListening = ctx.ui.onTerminalInput((data) => {
			escaped ||= matchesKey(data, "escape");
			return undefined;
		});
		const unsubscribe = pi.on("agent_settled", (_event, settled) => {
			unsubscribe();
			stopListening();
			if (escaped) return;
			addNote(pi, settled, { kind: "loop", text: this.#mayResume ? RESUMED : STOPPED });
			if (!this.#mayResume) return;
			requeue();
			pi.sendMessage(hiddenMessage(RESUME), { triggerTurn: true });
		});
	}
}
