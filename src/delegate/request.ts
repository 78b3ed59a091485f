import { type Static, Type } from "typebox";

const MAX_TASKS = 32;
const MAX_TIMEOUT_SECONDS = 7 * 24 * 3600;

const taskFields = {
	agent: Type.Optional(Type.String()),
	task: Type.Optional(Type.String()),
	writable: Type.Optional(Type.Array(Type.String())),
	verify: Type.Optional(Type.String()),
	timeout: Type.Optional(Type.Number()),
	resume: Type.Optional(Type.String()),
};
const TaskList = Type.Optional(Type.Array(Type.Object(taskFields)));

export const SubagentCall = Type.Object({ ...taskFields, tasks: TaskList, chain: TaskList });

export type SubagentCall = Static<typeof SubagentCall>;

export type Task = Omit<SubagentCall, "tasks" | "chain"> & { task: string };

/** The tasks of a call. `agent`, `writable`, `verify` and `timeout` beside a list are defaults for its items. */
export function tasksOf({ tasks = [], chain = [], ...single }: SubagentCall): { tasks: Task[]; isChain: boolean } {
	const forms = [Boolean(single.task || single.resume), tasks.length > 0, chain.length > 0];
	if (forms.filter(Boolean).length !== 1) {
		throw new Error("Give exactly one of: agent and task, a non-empty tasks list, or a non-empty chain.");
	}
	const items = single.task || single.resume ? [single] : [...tasks, ...chain];
	if (items.length > MAX_TASKS) throw new Error(`One call takes at most ${MAX_TASKS} tasks, not ${items.length}.`);
	return { tasks: items.map((item, index) => checked({ ...single, ...item }, index + 1)), isChain: chain.length > 0 };
}

function checked({ task, ...rest }: Partial<Task>, position: number): Task {
	const invalid = (cause: string) => new Error(`Task ${position} ${cause}. Nothing was run.`);
	if (!task?.trim()) throw invalid("has no task text");
	if (!rest.agent && !rest.resume) throw invalid("names no agent");
	if (rest.writable?.some((path) => !path.trim())) throw invalid("has an empty writable path");
	if (rest.writable?.some((path) => path.includes("*")))
		throw invalid("has a * in writable, which takes files and folders, not patterns");
	if (rest.timeout !== undefined && !(rest.timeout > 0 && rest.timeout <= MAX_TIMEOUT_SECONDS)) {
		throw invalid(`has a timeout of ${rest.timeout}; it must be above 0 and at most ${MAX_TIMEOUT_SECONDS} seconds`);
	}
	return { ...rest, task };
}

/** One pass, so nothing inside the answer is read as a placeholder or a `$` pattern. */
export function withPrevious(task: Task, answer: string): Task {
	return { ...task, task: task.task.split("{previous}").join(answer) };
}

export function concurrency(value = process.env.PI_MODEL_ROUTING_CONCURRENCY): number {
	if (value === undefined) return 2;
	if (/^[1-4]$/.test(value)) return Number(value);
	throw new Error(`PI_MODEL_ROUTING_CONCURRENCY must be an integer from 1 to 4, not ${JSON.stringify(value)}.`);
}
