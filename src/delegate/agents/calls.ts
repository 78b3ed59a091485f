// Judges one tool call of a child against its agent's command patterns and read-only mode.
// Like the other rules for children, this guards against accidents and is no sandbox.
import { basename } from "node:path";
import type { ToolInfo } from "@earendil-works/pi-coding-agent";
import { parse } from "unbash";
import { READING_TOOLS } from "../../host/lending.ts";
import { readsOnly } from "../../shell/reads-only.ts";
import { nodesOf } from "../../shell/syntax.ts";
import type { AgentDefinition } from "./file.ts";
import type { CommandRule } from "./tool-rules.ts";

/** Why the agent's file forbids this call, for the child to read. Undefined if it does not. */
export function callProblem(
	{ readOnly, commandRules }: Pick<AgentDefinition, "readOnly" | "commandRules">,
	{ name, annotations }: Pick<ToolInfo, "name" | "annotations">,
	input: Record<string, unknown>,
): string | undefined {
	const command = String(input.command);
	const reads = () =>
		name === "bash" ? readsOnly(command) : READING_TOOLS.includes(name) || annotations?.readOnlyHint;
	if (readOnly && !reads()) return "this agent is read-only, and that call may change something";
	if (name !== "bash" || commandRules.length === 0) return undefined;
	for (const step of stepsOf(command)) {
		const rules = commandRules.find((list) => list.findLast((rule) => applies(rule, step))?.allow === false);
		if (!rules) continue;
		const allowed = rules.flatMap(({ allow, pattern }) => (allow && pattern !== "*" ? [pattern] : []));
		return `this agent may not run "${step}"${allowed.length > 0 ? `; it may run ${allowed.join(", ")}` : ""}`;
	}
	return undefined;
}

/** Each command of a line, substitutions included, and each redirection that writes a file. */
function stepsOf(line: string): string[] {
	return [...nodesOf(parse(line))].flatMap((node) => {
		if (node.type === "Script" && node.errors?.length) return [`(not understood) ${line}`];
		if (node.type === "Redirect") {
			const target = node.target?.value ?? "";
			const writes = node.operator !== "<" && target !== "/dev/null" && !/^.&(\d|-)$/.test(node.operator + target);
			return writes ? [`${node.operator} ${target}`] : [];
		}
		if (node.type !== "Command") return [];
		const words = [...node.prefix, ...(node.name ? [node.name] : []), ...node.args];
		return words
			.flatMap((it) => (it.type === "Word" ? [it.value] : it.type === "Assignment" ? [it.text] : []))
			.join(" ");
	});
}

/** Options between two words, each with or without a value, as in `git -C dir push`. */
const OPTIONS = String.raw`(?: -\S+(?: [^-\s]\S*)?)*`;

/** A ban also applies behind a wrapper, a path or options, as in `xargs rm` and `/bin/rm`. */
function applies({ pattern, allow }: CommandRule, step: string): boolean {
	const source = pattern.replace(/ \*$|\*+|\W/g, (token) => {
		if (token === " *") return "(?: .*)?";
		if (token.startsWith("*")) return ".*";
		return token === " " && !allow ? `${OPTIONS} ` : `\\${token}`;
	});
	const plain = step.replace(/^\S+/, (program) => basename(program));
	return allow ? new RegExp(`^${source}$`, "s").test(step) : new RegExp(`(?:^|\\s)${source}$`, "s").test(plain);
}
