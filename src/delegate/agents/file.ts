// What an agent file says, whichever harness it was written for. A key that restricts the agent is
// either honoured or makes us refuse the file. Other keys that we have no use for are only listed.
import type { ModelThinkingLevel } from "@earendil-works/pi-ai";
import { type Static, type TSchema, Type } from "typebox";
import { Value } from "typebox/value";
import { asMeant, foldKey, isRecord } from "../../config/as-meant.ts";
import { THINKING_LEVELS } from "../../config/model-ref.ts";
import { problemsIn } from "../../config/problems.ts";
import { messageOf } from "../../errors.ts";
import { type Field, fieldsInside, isPlain, proseValue, splitFrontmatter, yamlValue } from "./frontmatter.ts";
import {
	allowOnly,
	applyPermissions,
	applyToolMap,
	disallow,
	itemsOf,
	keepBuiltInTools,
	type ToolRules,
} from "./tool-rules.ts";

/** Models stay as written, because judging them takes Pi's catalogue and the user's aliases. */
export interface AgentDefinition extends ToolRules {
	name?: string;
	description: string;
	/** The body of the file. */
	role: string;
	model?: string;
	thinking?: ModelThinkingLevel;
	fallback: string[];
	/** The child may only read. `callProblem` applies this to the tools that it still has. */
	readOnly?: boolean;
	/** Already applied to `tools`. */
	builtInToolsOnly?: boolean;
	/** How many replies the child may make in one run. */
	maxTurns?: number;
	/** Seconds. This and the next three are defaults for a task. */
	timeout?: number;
	background?: boolean;
	isolation?: "worktree";
	context?: "fork";
	/** The key by which the file turns the agent off. */
	disabledBy?: string;
	/** Keys that have no effect here, such as another harness's, or a misspelling. */
	ignoredKeys: string[];
	/** Why the file cannot be used. */
	problem?: string;
}

/** Returns false to leave the key unused. */
type KeyReader = (agent: AgentDefinition, field: Field) => boolean;

const Text = Type.String();
const List = Type.Union([Text, Type.Array(Text)]);
const Flag = Type.Boolean();
/** A Node timer cannot wait for much more than 2 million seconds. */
const Duration = (perSecond: number) => Type.Number({ minimum: 0, maximum: 2e6 * perSecond });
const OneOf = <const Word extends string>(...words: Word[]) => Type.Enum(words);

/** Claude Code's modes that say when to ask the user. In Pi the user's gates decide that. */
const MODES_LEFT_TO_GATES = ["default", "manual", "ignore", "acceptEdits", "auto", "dontAsk", "bypassPermissions"];

/** For each key, in its spellings, what it sets. */
const KEYS: Record<string, KeyReader> = {
	name: typed(Type.Union([Text, Type.Number()]), (name) => ({ name: String(name) })),
	description: (agent, field) => {
		agent.description = proseValue(field);
		return true;
	},
	model(agent, field) {
		// Any text is a name that an alias can stand for, even one that YAML would take for a map.
		const text = field.text.trim();
		const written = /^(\{|\w+:\s)/.test(text) ? text.replace(/[\s,]+/g, " ") : yamlValue(field) || [];
		const [model, ...more] = [written].flat().flatMap((name) => String(name).split(","));
		agent.model = model?.trim() || undefined;
		agent.fallback.unshift(...itemsOf(more));
		return true;
	},
	"fallback fallbacks fallbackModel fallbackModels": typed(List, (list, { fallback }) => ({
		fallback: [...fallback, ...itemsOf(list)],
	})),
	"thinking thinkingLevel effort reasoningEffort variant": optional(
		Type.Union([OneOf(...THINKING_LEVELS), Type.Literal(false)]),
		(level) => ({ thinking: level || "off" }),
	),
	"tools allowedTools": typed(Type.Union([List, Type.Record(Text, Flag)]), (tools, agent) => {
		if (agent.tools) throw new Error("a second list of tools");
		if (tools === "inherit" || tools === "default") return;
		if (!isRecord(tools)) allowOnly(agent, tools);
		// A map that turns nothing off can only have been meant as the whole list.
		else if (Object.values(tools).every(Boolean)) allowOnly(agent, Object.keys(tools));
		else applyToolMap(agent, tools);
	}),
	"disallowedTools excludeTools denyTools deniedTools": typed(List, (tools, agent) => disallow(agent, tools)),
	"permission permissions": typed(Type.Unknown(), (rules, agent) => applyPermissions(agent, rules)),
	permissionMode: typed(OneOf("plan", ...MODES_LEFT_TO_GATES), (mode) => (mode === "plan" ? { readOnly: true } : {})),
	readOnly: typed(Flag, (readOnly) => (readOnly ? { readOnly } : {})),
	"mode access": optional(OneOf("read-only", "plan", "primary"), (mode) =>
		mode === "primary" ? { disabledBy: "mode: primary" } : { readOnly: true },
	),
	isolated: typed(Flag, (isolated) => (isolated ? { builtInToolsOnly: true } : {})),
	extensions: optional(Type.Literal(false), () => ({ builtInToolsOnly: true })),
	"maxTurns maxSteps steps maxIterations": typed(Type.Integer({ minimum: 0 }), (turns) => ({
		maxTurns: turns || undefined,
	})),
	turnBudget: typed(Type.Object({ maxTurns: Type.Integer({ minimum: 1 }) }), ({ maxTurns }) => ({ maxTurns })),
	"timeout timeoutSeconds": typed(Duration(1), (seconds) => ({ timeout: seconds || undefined })),
	timeoutMs: typed(Duration(1000), (ms) => ({ timeout: ms / 1000 || undefined })),
	isolation: typed(Type.Union([OneOf("worktree", "off", "none", "no"), Type.Literal(false)]), (kind) => ({
		isolation: kind === "worktree" ? kind : undefined,
	})),
	"background async runInBackground": optional(Flag, (background) => ({ background })),
	"context defaultContext": optional(OneOf("fork", "fresh"), (kind) => (kind === "fork" ? { context: kind } : {})),
	inheritContext: optional(Flag, (inherits) => (inherits ? { context: "fork" } : {})),
	enabled: typed(Flag, (enabled) => (enabled ? {} : { disabledBy: "enabled: false" })),
	"disable disabled disableModelInvocation": typed(Flag, (off, _, key) => (off ? { disabledBy: `${key}: true` } : {})),
	// Hooks that only run afterwards stop nothing.
	hooks: (_agent, field) =>
		/PreTool|before.?tool|Permission|Prompt\w*:|Stop/i.test(field.text) ? refuse(field) : false,
};

const READERS = new Map(
	Object.entries(KEYS).flatMap(([spellings, read]) => spellings.split(" ").map((key) => [foldKey(key), read] as const)),
);

export function emptyAgent(problem?: string): AgentDefinition {
	return { description: "", role: "", fallback: [], disallowedTools: [], commandRules: [], ignoredKeys: [], problem };
}

/** Undefined for a file with no frontmatter. */
export function parseAgent(text: string): AgentDefinition | undefined {
	const parts = splitFrontmatter(text);
	if (!parts) return undefined;
	const agent = { ...emptyAgent(), role: parts.body };
	const listsTools = parts.fields.some(({ key }) => foldKey(key) === "tools");
	const problems: string[] = [];
	for (const field of parts.fields) {
		try {
			const read = READERS.get(foldKey(field.key));
			const lost = isPlain(field) && fieldsInside(field).find(({ key }) => isKnownLimit(foldKey(key)));
			if (lost) throw new Error(`"${lost.key}" is indented, which makes it part of "${field.key}"`);
			const limit = !read && limitIn(field, listsTools);
			if (limit) refuse(limit);
			if (!read?.(agent, field)) agent.ignoredKeys.push(field.key);
		} catch (error) {
			problems.push(messageOf(error));
		}
	}
	if (agent.builtInToolsOnly) keepBuiltInTools(agent);
	if (agent.readOnly) agent.disallowedTools.push("write", "edit");
	// Patterns are written for bash, and PowerShell would be a way around them.
	if (agent.readOnly || agent.commandRules.length > 0) agent.disallowedTools.push("powershell");
	return { ...agent, problem: problems.join("; ") || undefined };
}

/** Parts of a key's name which say that it limits what the agent may do, at whatever depth. */
const LIMITS_ACTIONS =
	/allow|deny|denied|forbid|restrict|^block|(white|black)list|permi|approv|sandbox|readonly|writable|^max(turns|steps|tool)/;

/** These limit the agent at the top level. Further in, they are about something else, such as a cache. */
const LIMITS_AT_TOP =
	/^tool|block|exclude|budget|limit|timeout|^max|^(runner|launcher|machine|cwd|verify|enabled|disabled?)$/;

/** Keys that grant something, and so limit the agent only when they are turned off. */
const GRANTS = /^(allow|can|may)?(write|edit|bash|shell|network|execute|delete|commit)(s|files|access|enabled)?$/;

/** Limits that hold anyway: a child starts no agent, loads no extension, and keeps its model. */
const ALWAYS_KEPT = /(agent|^(allowed|exclude)extension)s?$|depth|spawn|nested|override/;

function isKnownLimit(key: string): boolean {
	return READERS.has(key) && (LIMITS_ACTIONS.test(key) || LIMITS_AT_TOP.test(key));
}

/** The part of an unknown field that limits the agent, judged by the names of its keys. */
function limitIn(field: Field, listsTools: boolean): Field | undefined {
	const limits = ({ key: written, text }: Field, isTop: boolean) => {
		const [key, value] = [foldKey(written), text.replace(/\s#.*/g, "").trim()];
		if (ALWAYS_KEPT.test(key) || /^(\[\s*\]|\{\s*\}|null|~)$/.test(value) || (isTop && !value)) return false;
		const isOff = /^["']?(false|no|off|none|deny)\b/i.test(value);
		if (GRANTS.test(key)) return isOff;
		if (/^allow/.test(key)) return value !== "true";
		if (isOff && /^(requires?)?(approval|sandbox|restricted|readonly)/.test(key)) return false;
		// Without `tools`, any key about tools may be that list.
		const mayListTools = !listsTools && (isTop ? key.includes("tool") : key === "tools");
		return LIMITS_ACTIONS.test(key) || (isTop && LIMITS_AT_TOP.test(key)) || mayListTools;
	};
	if (limits(field, true)) return field;
	if (isPlain(field) || foldKey(field.key) === "mcpservers") return undefined;
	const inner = fieldsInside(field).find((inner) => limits(inner, false));
	return inner && { ...inner, key: `${field.key}.${inner.key}` };
}

function refuse({ key }: Field, part?: string): never {
	throw new Error(`"${key}" sets a limit that pi-tiller cannot enforce${part ? ` (${part})` : ""}`);
}

type Effect<Schema extends TSchema> = (
	value: Static<Schema>,
	agent: AgentDefinition,
	key: string,
	// biome-ignore lint/suspicious/noConfusingVoidType: an effect may change the agent itself.
) => Partial<AgentDefinition> | void;

/** A key whose value must fit the schema. One left blank counts as absent. */
function typed<Schema extends TSchema>(schema: Schema, effect: Effect<Schema>): KeyReader {
	return (agent, field) => {
		const written = yamlValue(field);
		if (written === null) return true;
		const value = Value.Check(schema, written) ? written : asMeant(schema, written);
		if (!Value.Check(schema, value)) throw new Error(problemsIn(schema, value, field.key).join("; "));
		try {
			Object.assign(agent, effect(value, agent, field.key));
		} catch (error) {
			refuse(field, messageOf(error));
		}
		return true;
	};
}

/** A key that restricts nothing, so that a value which we cannot use need not stop the agent. */
function optional<Schema extends TSchema>(schema: Schema, effect: Effect<Schema>): KeyReader {
	const read = typed(schema, effect);
	return (agent, field) => {
		try {
			return read(agent, field);
		} catch {
			return false;
		}
	};
}
