import type { AssistantMessage, Tool, ToolCall } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext, InputEvent } from "@earendil-works/pi-coding-agent";
import { authorOf, callsOf } from "../branch/entries.ts";
import type { ModelId } from "../config/model-ref.ts";
import { lazy } from "../lazy.ts";
import type { LoopWatch } from "./loops/watch.ts";
import type { Schema } from "./schema.ts";
import type { Task } from "./task.ts";

const loadLoops = lazy(() => import("./loops/watch.ts"));
const loadReplies = lazy(() => import("./reply.ts"));
const loadNudges = lazy(() => import("./nudges.ts"));

/** The detector gets reasoning in batches of this many characters, so short reasoning never loads it. */
const BATCH = 256;
const REPEATS_BEFORE_NOTE = 5;
/** Every leaked call has a marker or a closing tag, or is cut off after one of these openings. */
const MAYBE_MARKUP = /< ?(?:[/｜|‖]|DSML|invoke|tool▁)/;

const newTask = (): Task => ({ cuts: 0, resends: 0, continued: false, streak: { call: "", result: "", length: 0 } });

function mayLeak({ content }: AssistantMessage): boolean {
	return content.some(
		(block) => block.type !== "toolCall" && MAYBE_MARKUP.test(block.type === "text" ? block.text : block.thinking),
	);
}

/** A call with only simple values in declared fields has nothing to mend. */
function isPlain({ name, arguments: args }: ToolCall, tools: Tool[]): boolean {
	const schema: Schema | undefined = tools.find((tool) => tool.name === name)?.parameters;
	return Object.entries(args ?? {}).every(([field, value]) => schema?.properties?.[field] && typeof value !== "object");
}

/** Repairs the replies of matching models: leaked calls, misnamed arguments, reasoning loops and stalls. */
export function installRepair(pi: ExtensionAPI, matches: (model: ModelId) => boolean): void {
	let task = newTask();
	let queued: InputEvent[] = [];
	let calls: ToolCall[] = [];
	let activeAtStart: string[] = [];
	let stream: { unsubscribe: () => void; loops?: LoopWatch } | undefined;

	const isOurs = (reply: AssistantMessage) => matches(authorOf(reply));

	function activeTools(): Tool[] {
		const active = new Set([...activeAtStart, ...pi.getActiveTools()]);
		return pi.getAllTools().filter(({ name }) => active.has(name));
	}

	function watchReasoning(): void {
		let batch = "";
		const flush = (ctx: ExtensionContext) => {
			watched.loops?.read(batch, ctx);
			batch = "";
		};
		const watched: NonNullable<typeof stream> = {
			unsubscribe: pi.on("message_update", ({ assistantMessageEvent: event }, ctx) => {
				if (event.type !== "thinking_delta") return undefined;
				batch += event.delta;
				if (batch.length < BATCH) return undefined;
				if (watched.loops) return flush(ctx);
				return loadLoops().then(({ LoopWatch }) => {
					watched.loops = new LoopWatch(pi, task, queued);
					flush(ctx);
				});
			}),
		};
		stream = watched;
	}

	async function endReply(reply: AssistantMessage, ctx: ExtensionContext): Promise<AssistantMessage | undefined> {
		stream?.unsubscribe();
		const cut = stream?.loops?.end(reply);
		stream = undefined;
		calls = [];
		if (cut || !isOurs(reply)) return cut;
		if (reply.stopReason !== "stop" && reply.stopReason !== "toolUse") return undefined;
		const signs = { tools: activeTools(), mayLeak: mayLeak(reply) };
		calls = callsOf(reply);
		const isOrdinary = !signs.mayLeak && calls.length > 0 && calls.every((call) => isPlain(call, signs.tools));
		const repaired = isOrdinary ? undefined : await (await loadReplies()).repairReply(pi, ctx, task, reply, signs);
		if (repaired) calls = callsOf(repaired);
		if (calls.length > 0) Object.assign(task, { resends: 0, continued: false });
		return repaired;
	}

	pi.on("input", (input) => {
		if (input.streamingBehavior) queued.push(input);
		else queued = [];
	});

	// Pi can run what is active now, which includes the tools that the core opening borrows for one turn.
	pi.on("turn_start", () => {
		activeAtStart = pi.getActiveTools();
	});

	pi.on("message_start", ({ message }) => {
		if (message.role === "user") task = newTask();
		if (message.role !== "assistant") return;
		stream?.unsubscribe();
		stream = undefined;
		if (isOurs(message)) watchReasoning();
	});

	pi.on("message_end", async ({ message }, ctx) => {
		if (message.role === "assistant") return { message: await endReply(message, ctx) };
		const made = message.role === "toolResult" && calls.find(({ id }) => id === message.toolCallId);
		if (!made) return undefined;
		const [call, result] = [JSON.stringify([made.name, made.arguments]), JSON.stringify(message.content)];
		const length = task.streak.call === call && task.streak.result === result ? task.streak.length + 1 : 1;
		task.streak = { call, result, length };
		if (length === REPEATS_BEFORE_NOTE) (await loadNudges()).noteRepeats(pi, made.name, length);
		return undefined;
	});
}
