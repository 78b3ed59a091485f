import { aborted } from "node:util";
import type { AgentToolCallOutcome } from "@earendil-works/pi-agent-core";
import type { ExtensionAPI, ExtensionToolContext, ToolInfo } from "@earendil-works/pi-coding-agent";
import { lendableTools, lendTools } from "../host/lending.ts";
import { oneLine } from "../ui/say.ts";
import type { TakeTurn } from "./dialogs.ts";

const FILE_AND_SHELL_TOOLS = ["read", "bash", "powershell", "edit", "write", "grep", "find", "ls"];

interface ToolCall {
	/** The child that the user should see as asking. */
	asker: string;
	name: string;
	input: Record<string, unknown>;
	signal: AbortSignal;
}

/** A child has no tools of its own. Each call is the parent's, so the parent's gates and limits bind it. */
export interface ParentTools {
	/**
	 * The tools that an agent gets, and the names that it asked for in vain. `*` may end a name.
	 * Waits for the MCP servers that it names to connect, or for the signal.
	 */
	grant(
		ctx: ExtensionToolContext,
		wanted: string[] | undefined,
		signal: AbortSignal,
	): Promise<{ granted: ToolInfo[]; missing: string[] }>;
	run(ctx: ExtensionToolContext, call: ToolCall): Promise<AgentToolCallOutcome>;
}

export function parentTools(pi: ExtensionAPI, takeTurn: TakeTurn): ParentTools {
	const loans = new Map<string, { borrowers: number; takeBack(): void }>();
	const lendable = (ctx: ExtensionToolContext) => [
		...lendableTools(pi, ctx.sessionManager.getBranch()),
		...loans.keys(),
	];

	function borrow(ctx: ExtensionToolContext, name: string): (() => void) | undefined {
		if (!loans.has(name) && (ctx.tools.some((tool) => tool.name === name) || !lendable(ctx).includes(name))) return;
		const loan = loans.get(name) ?? { borrowers: 0, takeBack: lendTools(pi, [name]) };
		loans.set(name, loan);
		loan.borrowers++;
		return () => {
			if (--loan.borrowers > 0) return;
			loans.delete(name);
			loan.takeBack();
		};
	}

	return {
		async grant(ctx, wanted, signal) {
			const connecting = pi
				.getPendingNamespaces()
				.filter(({ namespace }) => wanted?.some((pattern) => reachesInto(namespace.name, pattern)));
			if (connecting.length > 0)
				await Promise.race([Promise.all(connecting.map(({ ready }) => ready)), aborted(signal, pi)]);
			const callable = ctx.tools.map(({ name }) => name).filter((name) => !loans.has(name));
			const reachable = wanted ? [...callable, ...lendable(ctx)] : callable;
			const named = (pattern: string) => reachable.filter((name) => isNamedBy(name, pattern));
			const names = new Set((wanted ?? FILE_AND_SHELL_TOOLS).flatMap(named));
			const all = pi.getAllTools();
			return {
				granted: [...names].flatMap((name) => all.find((tool) => tool.name === name) ?? []),
				missing: wanted?.filter((pattern) => named(pattern).length === 0) ?? [],
			};
		},

		run(ctx, { asker, name, input, signal }) {
			// Pi's shell reports progress as it starts, and its file tools are quick. MCP tools count as built in too.
			const signalsProgress =
				FILE_AND_SHELL_TOOLS.includes(name) &&
				pi.getAllTools().some((tool) => tool.name === name && tool.sourceInfo.source === "builtin");
			let giveBack: (() => void) | undefined;
			return takeTurn(
				ctx,
				{ asker: `${asker}: ${describeCall(name, input)}`, signalsProgress, signal },
				async (passed) => {
					giveBack = borrow(ctx, name);
					return ctx.executeTool(name, input, { signal, onUpdate: passed });
				},
			).finally(() => giveBack?.());
		},
	};
}

/** Pi writes the hyphens and dots of an MCP server's or tool's name as underscores. */
function spelling(name: string): string {
	return name.toLowerCase().replace(/[-.]/g, "_");
}

function reachesInto(namespace: string, pattern: string): boolean {
	return spelling(pattern).startsWith(`${spelling(namespace)}__`) || isNamedBy(`${namespace}__`, pattern);
}

function isNamedBy(name: string, pattern: string): boolean {
	const [actual, wanted] = [spelling(name), spelling(pattern)];
	return wanted.endsWith("*") ? actual.startsWith(wanted.slice(0, -1)) : actual === wanted;
}

export function describeCall(name: string, { command, path, pattern }: Record<string, unknown>): string {
	return oneLine([name, command, pattern, path].filter((part) => typeof part === "string").join(" "), 120);
}
