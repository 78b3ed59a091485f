// Re-registers Pi's built-in tools as themselves, so that a call can be adjusted after every gate
// has judged it. Pi's `executeTool` takes no directory, and gates stop matching a rewritten call.
// Relies on Pi's tools preferring `ctx.cwd`, and on `executeTool` keeping the async context.
import { AsyncLocalStorage } from "node:async_hooks";
import * as host from "@earendil-works/pi-coding-agent";
import { registerKeepingLimits } from "./tools.ts";

type Input = Record<string, unknown>;
type Result = host.AgentToolResult<unknown>;

/** Runs one bash call. `run` is Pi's own bash, which takes a hook that sees the spawn. */
export type BashWrapper = (run: (spawnHook?: host.BashSpawnHook) => Promise<Result>) => Promise<Result>;

/** How one call differs below the gates. */
export interface Redirection {
	cwd?: string;
	mapInput?(input: Input): Input;
	spawnHook?: host.BashSpawnHook;
}

function definitions(cwd: string, settings: host.SettingsManager, spawnHook?: host.BashSpawnHook) {
	const shell = { commandPrefix: settings.getShellCommandPrefix(), shellPath: settings.getShellPath() };
	return {
		read: () => host.createReadToolDefinition(cwd, { autoResizeImages: settings.getImageAutoResize() }),
		bash: () => host.createBashToolDefinition(cwd, { ...shell, spawnHook }),
		powershell: () => host.createPowerShellToolDefinition(cwd, { spawnHook }),
		edit: () => host.createEditToolDefinition(cwd),
		write: () => host.createWriteToolDefinition(cwd),
		grep: () => host.createGrepToolDefinition(cwd),
		find: () => host.createFindToolDefinition(cwd),
		ls: () => host.createLsToolDefinition(cwd),
	};
}

export const BUILTIN_TOOLS = ["read", "bash", "powershell", "edit", "write", "grep", "find", "ls"] as const;
export type BuiltinTool = (typeof BUILTIN_TOOLS)[number];

const currentCall = new AsyncLocalStorage<{ tool: BuiltinTool; redirection?: Redirection }>();
/** The path under which Pi lists the tools that were re-registered. */
const ownPaths = new WeakMap<host.ExtensionAPI, string | undefined>();
const bashWrappers = new WeakMap<host.ExtensionAPI, BashWrapper>();

function sourceOf(pi: host.ExtensionAPI, tool: string) {
	return pi.getAllTools().find(({ name }) => name === tool)?.sourceInfo;
}

export function isBuiltinName(tool: string): tool is BuiltinTool {
	return BUILTIN_TOOLS.some((name) => name === tool);
}

/** Whether this is one of Pi's own file and shell tools, re-registered here or not. */
export function isPiTool(pi: host.ExtensionAPI, tool: string): boolean {
	const source = isBuiltinName(tool) ? sourceOf(pi, tool) : undefined;
	return source !== undefined && (source.source === "builtin" || source.path === ownPaths.get(pi));
}

/** Leaves alone a tool that another extension owns, since that may be a sandbox. */
function reregister(pi: host.ExtensionAPI, cwd: string, tool: BuiltinTool): void {
	if (sourceOf(pi, tool)?.source !== "builtin") return;
	const settings = host.SettingsManager.inMemory(pi.getSettings());
	const define = (hook?: host.BashSpawnHook) => definitions(cwd, settings, hook)[tool]() as host.ToolDefinition;
	const execute: host.ToolDefinition["execute"] = (id, input, signal, onUpdate, ctx) => {
		const call = currentCall.getStore();
		const redirection = call?.tool === tool ? call.redirection : undefined;
		const moved = redirection?.cwd ? Object.create(ctx, { cwd: { value: redirection.cwd } }) : ctx;
		const run = (spawnHook = redirection?.spawnHook) =>
			define(spawnHook).execute(id, redirection?.mapInput?.(input as Input) ?? input, signal, onUpdate, moved);
		const wrapper = tool === "bash" && !redirection ? bashWrappers.get(pi) : undefined;
		return wrapper ? wrapper(run) : run();
	};
	const isIdleSearch = ["grep", "find", "ls"].includes(tool) && !pi.getActiveTools().includes(tool);
	registerKeepingLimits(pi, { ...define(), execute, ...(isIdleSearch && { exposure: "deferred" }) }, false);
	ownPaths.set(pi, sourceOf(pi, tool)?.path);
}

/**
 * Lets `executeTool` reach an inactive search tool. Pi neither declares nor records a deferred
 * tool.
 */
export function makeCallable(pi: host.ExtensionAPI, cwd: string, tool: BuiltinTool): void {
	reregister(pi, cwd, tool);
}

/** Sends the session's own bash calls through the wrapper. Redirected calls skip it. */
export function wrapBash(pi: host.ExtensionAPI, cwd: string, wrapper: BashWrapper): void {
	bashWrappers.set(pi, wrapper);
	reregister(pi, cwd, "bash");
}

/** Redirects the call of `tool` that `execute` makes. Throws if it cannot. */
export async function redirect<Outcome>(
	pi: host.ExtensionAPI,
	call: { tool: BuiltinTool; sessionCwd: string; redirection: Redirection },
	execute: () => Promise<Outcome>,
): Promise<Outcome> {
	const { tool, redirection } = call;
	if (Object.keys(redirection).length > 0) {
		if (!isPiTool(pi, tool)) throw new Error(`Refused: another extension now owns the ${tool} tool.`);
		reregister(pi, call.sessionCwd, tool);
	}
	const store: { tool: BuiltinTool; redirection?: Redirection } = { tool, redirection };
	try {
		return await currentCall.run(store, execute);
	} finally {
		// A turn that a hook starts from inside this call inherits the async context.
		store.redirection = undefined;
	}
}
