// One run of one child: the rules that bind each of its calls, wherever it works.
import { isAbsolute, relative } from "node:path";
import type { AgentToolCallOutcome } from "@earendil-works/pi-agent-core";
import { messageOf } from "../../errors.ts";
import { isBuiltinName, redirect } from "../../host/builtin-tools.ts";
import { realPathOf, resolveToolPath } from "../../host/paths.ts";
import { reportOf } from "./findings.ts";
import { loadEffects } from "./load-effects.ts";
import type { ChildContext, Site } from "./site.ts";
import type { Execute, ToolCall, ToolInput, Workspace, WorkspaceReport } from "./types.ts";

const GIT_RULE = "Do not commit, push or discard changes: git may only read, add, mv, rm and apply.";

export function createWorkspace(context: ChildContext, site: Site): Workspace {
	const { pi, scope, findings } = context;
	const { writable, isolation } = scope.spec;
	const calls = new Set<Promise<unknown>>();
	let closed: Promise<WorkspaceReport> | undefined;

	/** The call as the parent would have made it, since that is what the user's gates expect. */
	function forGates({ name, input }: ToolCall): ToolInput {
		if (!isBuiltinName(name)) return input;
		if (name === "bash" || name === "powershell") return { ...input, command: site.toProject(String(input.command)) };
		const path = typeof input.path === "string" ? site.toProject(input.path) : undefined;
		const parentCwd = realPathOf(scope.sessionCwd);
		if (scope.cwd === parentCwd || (path && isAbsolute(path))) return path ? { ...input, path } : input;
		return { ...input, path: relative(parentCwd, resolveToolPath(path || ".", scope.cwd)) || "." };
	}

	async function send(call: ToolCall, execute: Execute): Promise<AgentToolCallOutcome> {
		const { name: tool, input } = call;
		if (!isBuiltinName(tool)) {
			if (isolation) findings.warnings.push({ kind: "tool-outside-copy", tool });
			return execute(input);
		}
		const redirection = await site.redirection(call);
		const outcome = await redirect(pi, { tool, sessionCwd: scope.sessionCwd, redirection }, () => execute(input));
		if (tool === "read" && !outcome.isError) return outcome;
		const content = outcome.result.content.map((part) =>
			part.type === "text" ? { ...part, text: site.toProject(part.text) } : part,
		);
		return { ...outcome, result: { ...outcome.result, content } };
	}

	async function effectsAtSite(call: ToolCall) {
		const { effectsOf } = await loadEffects();
		const { mapInput = (input) => input } = await site.redirection(call);
		return effectsOf({ ...call, input: mapInput(call.input) }, await site.locate(scope.cwd));
	}

	async function run(asked: ToolCall, execute: Execute): Promise<AgentToolCallOutcome> {
		const call = { ...asked, input: forGates(asked) };
		if (call.name === "write" || call.name === "edit") {
			const path = realPathOf(await site.locate(resolveToolPath(String(call.input.path), scope.sessionCwd)));
			const inProject = site.toProject(path);
			if (!scope.mayWrite(inProject)) {
				throw new Error(
					`Refused: ${inProject} is outside this task's writable paths (${writable?.join(", ") || "none"}).`,
				);
			}
			return site.write(call.name, path, () => send(call, execute));
		}
		await (await loadEffects()).refuseForbiddenCommand(call, scope.cwd, findings.changed);
		const effects = await effectsAtSite(call);
		if (effects.isComplete && effects.targets.length === 0) return send(call, execute);
		return site.command(effects, () => send(call, execute));
	}

	async function check(input: ToolInput, execute: Execute): Promise<AgentToolCallOutcome> {
		const call = { name: "bash", input };
		return site.check(await effectsAtSite(call), () => send(call, execute));
	}

	async function close(succeeded: boolean): Promise<WorkspaceReport> {
		await Promise.allSettled(calls);
		const landing = await site.close(succeeded).catch((error) => {
			findings.untracked = messageOf(error);
			return undefined;
		});
		context.authors.leave(context.author);
		return { ...reportOf(findings, scope), landing };
	}

	function counted<Outcome>(call: Promise<Outcome>): Promise<Outcome> {
		calls.add(call);
		return call.finally(() => calls.delete(call));
	}

	const limit =
		writable && (writable.length > 0 ? `Change only these paths: ${writable.join(", ")}.` : "Change no file.");
	return {
		cwd: scope.spec.cwd ? scope.cwd : scope.sessionCwd,
		instructions: [GIT_RULE, ...site.instructions, limit].filter(Boolean).join(" "),
		run: (call, execute) => counted(run(call, execute)),
		check: (input, execute) => counted(check(input, execute)),
		report: () => reportOf(findings, scope),
		close(succeeded) {
			closed ??= close(succeeded);
			return closed;
		},
	};
}
