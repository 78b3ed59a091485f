// Re-registers Pi's built-in tools as themselves, so that a call can be adjusted after every gate
// has judged it. Pi's `executeTool` takes no directory, and gates stop matching a rewritten call.
//
// Relies on `executeTool` keeping the async context. A call that arrives without it is refused.
// Pi gives a name to the first extension in load order and cannot unregister a tool, so ours would
// hide one that a later extension registers afterwards. Each call is handed on to such a tool.
import { AsyncLocalStorage } from "node:async_hooks";
import { isDeepStrictEqual } from "node:util";
import {
	type AgentToolResult,
	type BashSpawnHook,
	createBashToolDefinition,
	createEditToolDefinition,
	createFindToolDefinition,
	createGrepToolDefinition,
	createLsToolDefinition,
	createPowerShellToolDefinition,
	createReadToolDefinition,
	createWriteToolDefinition,
	type ExtensionAPI,
	type RegisteredTool,
	SettingsManager,
	type ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { parentSession } from "./parent-session.ts";
import { type BuiltinTool, isBuiltinName, registerKeepingLimits } from "./tools.ts";

type Input = Record<string, unknown>;
type Result = AgentToolResult<unknown>;

/** Runs one bash call. `run` is Pi's own bash, which takes a hook that sees the spawn. */
export type BashWrapper = (run: (spawnHook?: BashSpawnHook) => Promise<Result>) => Promise<Result>;

/** How one call differs below the gates. */
export interface Redirection {
	mapInput?(input: Input): Input;
	spawnHook?: BashSpawnHook;
}

function definitions(cwd: string, settings: SettingsManager, spawnHook?: BashSpawnHook) {
	const shell = { commandPrefix: settings.getShellCommandPrefix(), shellPath: settings.getShellPath() };
	return {
		read: () => createReadToolDefinition(cwd, { autoResizeImages: settings.getImageAutoResize() }),
		bash: () => createBashToolDefinition(cwd, { ...shell, spawnHook }),
		powershell: () => createPowerShellToolDefinition(cwd, { spawnHook }),
		edit: () => createEditToolDefinition(cwd),
		write: () => createWriteToolDefinition(cwd),
		grep: () => createGrepToolDefinition(cwd),
		find: () => createFindToolDefinition(cwd),
		ls: () => createLsToolDefinition(cwd),
	};
}

interface RedirectedCall {
	tool: BuiltinTool;
	input: Input;
	redirection: Redirection;
}

const currentCall = new AsyncLocalStorage<RedirectedCall>();
/** The redirected calls that have not ended, and whether each has reached its tool. */
const openCalls = new Map<RedirectedCall, "sent" | "arrived">();
/** The path under which Pi lists the tools that were re-registered. */
const ownPaths = new WeakMap<ExtensionAPI, string | undefined>();
const bashWrappers = new WeakMap<ExtensionAPI, BashWrapper>();

function sourceOf(pi: ExtensionAPI, tool: string) {
	return pi.getAllTools().find(({ name }) => name === tool)?.sourceInfo;
}

/** Another extension's tool of this name, even if ours hides it. */
function rivalTool(pi: ExtensionAPI, tool: string): RegisteredTool | undefined {
	const { extensions } = parentSession(pi).resourceLoader.getExtensions();
	const registered = extensions.flatMap(({ tools }) => tools.get(tool) ?? []);
	return registered.find(({ sourceInfo }) => sourceInfo.path !== ownPaths.get(pi));
}

/** The path of the extension that provides a tool which is not Pi's own. */
export function ownerOfTool(pi: ExtensionAPI, tool: string): string | undefined {
	return (rivalTool(pi, tool)?.sourceInfo ?? sourceOf(pi, tool))?.path;
}

/** Whether this is one of Pi's own file and shell tools, re-registered here or not. */
export function isPiTool(pi: ExtensionAPI, tool: string): boolean {
	const source = isBuiltinName(tool) ? sourceOf(pi, tool) : undefined;
	if (!source) return false;
	return source.source === "builtin" || (source.path === ownPaths.get(pi) && !rivalTool(pi, tool));
}

/** The redirection of the call that has just reached its tool. Throws if it was lost on the way. */
function takeRedirection(tool: BuiltinTool, id: string, input: unknown): Redirection | undefined {
	const call = currentCall.getStore();
	// A turn that a hook starts from inside a call inherits its context, and outlives it.
	if (call?.tool === tool && openCalls.has(call)) {
		openCalls.set(call, "arrived");
		return call.redirection;
	}
	const awaited = [...openCalls].filter(([it, state]) => state === "sent" && changesCall(it.redirection));
	// Pi numbers the calls that `executeTool` makes as `<parent id>/<n>`.
	if (id.includes("/") && awaited.some(([it]) => it.tool === tool && isDeepStrictEqual(it.input, input))) {
		throw new Error("Refused: this call cannot be told from a subagent's, which must run in another folder.");
	}
	return undefined;
}

function changesCall({ mapInput, spawnHook }: Redirection = {}): boolean {
	return Boolean(mapInput ?? spawnHook);
}

function ownedElsewhere(tool: string): Error {
	return new Error(`Refused: another extension now owns the ${tool} tool.`);
}

/** Leaves alone a tool that another extension owns, since that may be a sandbox. */
function reregister(pi: ExtensionAPI, cwd: string, tool: BuiltinTool): void {
	if (sourceOf(pi, tool)?.source !== "builtin" || rivalTool(pi, tool)) return;
	const settings = SettingsManager.inMemory(pi.getSettings());
	const define = (hook?: BashSpawnHook) => definitions(cwd, settings, hook)[tool]() as ToolDefinition;
	const execute: ToolDefinition["execute"] = async (id, input, ...rest) => {
		const redirection = takeRedirection(tool, id, input);
		const rival = rivalTool(pi, tool);
		if (rival && changesCall(redirection)) throw ownedElsewhere(tool);
		if (rival) return rival.definition.execute(id, input, ...rest);
		const run = (spawnHook = redirection?.spawnHook) =>
			define(spawnHook).execute(id, redirection?.mapInput?.(input as Input) ?? input, ...rest);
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
export function makeCallable(pi: ExtensionAPI, cwd: string, tool: BuiltinTool): void {
	reregister(pi, cwd, tool);
}

/** Sends the session's own bash calls through the wrapper. Redirected calls skip it. */
export function wrapBash(pi: ExtensionAPI, cwd: string, wrapper: BashWrapper): void {
	bashWrappers.set(pi, wrapper);
	reregister(pi, cwd, "bash");
}

/** Redirects the call that `execute` makes. Throws if it cannot. */
export async function redirect<Outcome>(
	pi: ExtensionAPI,
	sessionCwd: string,
	call: RedirectedCall,
	execute: () => Promise<Outcome>,
): Promise<Outcome> {
	if (changesCall(call.redirection)) {
		if (!isPiTool(pi, call.tool)) throw ownedElsewhere(call.tool);
		reregister(pi, sessionCwd, call.tool);
	}
	openCalls.set(call, "sent");
	return currentCall.run(call, execute).finally(() => openCalls.delete(call));
}
