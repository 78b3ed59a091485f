import { basename, relative, resolve } from "node:path";
import type { ToolDefinition, ToolInfo } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../errors.ts";
import { READING_TOOLS } from "../../host/lending.ts";
import { isWithin, realPathOf, resolveToolPath } from "../../host/paths.ts";
import { lazy } from "../../lazy.ts";
import type { Job } from "../job.ts";
import type { Changes } from "../workspace/ledger.ts";

const loadGitWrites = lazy(() => import("../../shell/git-writes.ts"));
const loadReadsOnly = lazy(() => import("../../shell/reads-only.ts"));

const SHELLS = ["bash", "powershell"];
const WRITERS = ["write", "edit"];

/** The parent's tool as a child sees it: the same declaration, behind the rules for children. */
export function childTool(job: Job, { name, description, parameters, promptGuidelines, annotations }: ToolInfo) {
	const isReader = READING_TOOLS.includes(name) || annotations?.readOnlyHint === true;
	const tool: ToolDefinition = {
		name,
		label: name,
		description,
		parameters,
		promptSnippet: job.parent.promptOptions()?.toolSnippets?.[name],
		promptGuidelines,
		prepareArguments: job.ctx.tools.find((parents) => parents.name === name)?.prepareArguments,
		async execute(_id, args, signal = job.signal) {
			const input = args as Record<string, unknown>;
			const run = async () => {
				const { result, isError } = await job.tools.run(job.ctx, { asker: job.report.id, name, input, signal });
				// Without `usage`: Pi counts a nested call's cost in the parent's result already.
				return { content: result.content, details: result.details, isError };
			};
			if (WRITERS.includes(name)) return writing(job, String(input.path), run);
			if (!SHELLS.includes(name)) return isReader ? run() : watching(job, JSON.stringify(input), run);

			const command = String(input.command);
			const gitWrite = (await loadGitWrites()).findGitWrite(command);
			if (gitWrite)
				throw new Error(
					`Refused: a subagent may not commit or push (git ${gitWrite}). Leave your changes uncommitted.`,
				);
			return name === "bash" && (await loadReadsOnly()).readsOnly(command) ? run() : watching(job, command, run);
		},
	};
	return tool;
}

async function writing<Result extends { isError: boolean }>(job: Job, target: string, run: () => Promise<Result>) {
	const path = realPathOf(resolveToolPath(target, job.ctx.cwd));
	if (!mayWrite(job, path)) {
		throw new Error(`Refused: ${path} is outside this task's writable paths (${job.writable?.join(", ") || "none"}).`);
	}
	const end = await job.ledger.begin({ owner: job.report.id, path });
	const result = await run().finally(end);
	if (!result.isError) record(job, { changed: [path], maybeChanged: [] });
	return result;
}

async function watching<Result>(job: Job, text: string, run: () => Promise<Result>): Promise<Result> {
	const untracked = (error: unknown) => {
		const note = `files changed by commands could not be tracked: ${messageOf(error)}`;
		if (!job.report.notes.includes(note)) job.report.notes.push(note);
		return undefined;
	};
	const activity = { owner: job.report.id, text, writable: job.writable };
	const end = await job.ledger.begin(activity).catch(untracked);
	return run().finally(() => end?.().then((changes) => record(job, changes), untracked));
}

function mayWrite({ writable }: Job, path: string): boolean {
	return !writable || writable.some((folder) => isWithin(folder, path));
}

/** Pi writes these itself while a command runs, and the session folder may lie inside the project. */
function isTranscript({ ctx }: Job, path: string): boolean {
	const folder = ctx.sessionManager.getSessionDir();
	return /^\d{4}-\d\d-\d\dT.+_.+\.jsonl$/.test(basename(path)) && isWithin(realPathOf(resolve(folder)), path);
}

function record(job: Job, changes: Changes): void {
	const { report } = job;
	const { movedHead } = changes;
	const changed = changes.changed.filter((path) => !isTranscript(job, path));
	const maybeChanged = changes.maybeChanged.filter((path) => !isTranscript(job, path));
	const cwd = realPathOf(job.ctx.cwd);
	const merged = (known: string[], paths: string[]) => [
		...new Set([...known, ...paths.map((path) => (isWithin(cwd, path) ? relative(cwd, path) : path))]),
	];
	report.changed = merged(report.changed, changed);
	report.maybeChanged = merged(report.maybeChanged, maybeChanged);
	report.outside = merged(
		report.outside,
		[...changed, ...maybeChanged].filter((path) => !mayWrite(job, path)),
	);
	if (movedHead) report.movedHead = [report.movedHead, movedHead].filter(Boolean).join(", ");
}
