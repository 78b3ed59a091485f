// Turns the ways in which harnesses limit an agent's tools (lists, maps, `Bash(git:*)` patterns and
// permission rules) into one form, with Pi's tool names. A limit that has no such form throws.
import { isRecord } from "../../config/as-meant.ts";
import { BUILTIN_TOOLS } from "../../host/tools.ts";

/** `*` in the pattern is any text. Of a list of rules, the last that matches a command decides. */
export interface CommandRule {
	pattern: string;
	allow: boolean;
}

export interface ToolRules {
	/** Absent means the parent's file and shell tools. `*` may end a name, here and below. */
	tools?: string[];
	/** Taken away from `tools`, or from the default ones. */
	disallowedTools: string[];
	/** Which tools of extensions and MCP servers may stay in `tools`. Absent means any. */
	extensionTools?: "none" | "named";
	/** A command must pass each of these lists. `callProblem` applies them. */
	commandRules: CommandRule[][];
}

const PI_NAMES = new Map(Object.entries({ glob: "find", list: "ls", multiedit: "edit", shell: "bash", all: "*" }));

/** Other harnesses' tools, which Pi does not have. Any limit on one is kept by leaving it out. */
const FOREIGN_TOOLS =
	/^(task|agent|subagent|skill|slashcommand|question|lsp|doom_loop|todo\w+|(web|code)_?(fetch|search))$/;

/** The items of a list, or of text with commas or spaces. `Name(…)` stays one item. */
export function itemsOf(list: string | string[]): string[] {
	return [list].flat().flatMap((text) => text.match(/[^\s,;，、(]+(?: ?\([^)]*\)?)?/g) ?? []);
}

/** Applies `tools`. Where a file has two such lists, a tool must be in both. */
export function allowOnly(rules: ToolRules, written: string | string[]): void {
	const items = itemsOf(written).map(parseItem);
	const shells = items.filter(({ name }) => name === "bash");
	if (shells.length > 0 && shells.every(({ patterns }) => patterns)) {
		const allowed = shells.flatMap(({ patterns = [] }) => patterns.map((pattern) => ({ pattern, allow: true })));
		rules.commandRules.push([{ pattern: "*", allow: false }, ...allowed]);
	}
	const kept = items.filter(({ name, patterns }) => name !== "none" && (!patterns || name === "bash"));
	const [listed, earlier = ["*"]] = [kept.map(({ name }) => name), rules.tools];
	rules.tools = [...new Set([...listed, ...earlier])].filter((name) => isIn(listed, name) && isIn(earlier, name));
	// In @tintinweb/pi-subagents, naming one extension's tool leaves out those of the others.
	if (/\bext:/.test(String(written))) rules.extensionTools ??= "named";
}

function isIn(patterns: string[], name: string): boolean {
	return patterns.some((pattern) => (pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern));
}

/** Applies `disallowedTools`. */
export function disallow(rules: ToolRules, written: string | string[]): void {
	for (const { name, patterns } of itemsOf(written).map(parseItem)) {
		if (name === "bash" && patterns) rules.commandRules.push(patterns.map((pattern) => ({ pattern, allow: false })));
		else rules.disallowedTools.push(...(name === "bash" ? ["bash", "powershell"] : [name]));
	}
}

/** Applies `extensionTools`. The default tools are all built in, so only a list can need it. */
export function leaveOutExtensionTools(rules: ToolRules): void {
	const { tools, extensionTools } = rules;
	if (!tools || !extensionTools) return;
	const named = extensionTools === "named" ? tools.filter((name) => name !== "*") : [];
	rules.tools = [...new Set([...named, ...BUILTIN_TOOLS.filter((name) => isIn(tools, name))])];
}

/** Applies a map of tools to true or false. A tool that it does not name keeps its default. */
export function applyToolMap(rules: ToolRules, map: Record<string, boolean>): void {
	const named = (value: boolean) => Object.keys(map).filter((name) => name !== "*" && map[name] === value);
	if (map["*"] === false) allowOnly(rules, named(true));
	disallow(rules, named(false));
}

/** Applies OpenCode's `permission`: tools, or their patterns, mapped to allow, ask or deny. */
export function applyPermissions(rules: ToolRules, written: unknown): void {
	const byTool = Map.groupBy(permissionsIn(written), ({ tool }) => piName(tool));
	const byDefault = byTool.get("*")?.at(-1)?.effect ?? "allow";
	const map: Record<string, boolean> = {};
	for (const [tool, entries] of byTool) {
		const base = entries.findLast(({ pattern }) => pattern === "*")?.effect ?? byDefault;
		const exceptions = entries.filter(({ pattern }) => pattern !== "*");
		const isUniform = exceptions.every(({ effect }) => effect === base);
		const canDeny = BUILTIN_TOOLS.some((name) => name === tool) || /^mcp_|\*$/.test(tool);
		if (FOREIGN_TOOLS.test(tool) || (isUniform && (base === "allow" || (base === "deny" && canDeny)))) {
			// In OpenCode the permission to edit covers every change to a file.
			for (const name of tool === "edit" ? ["edit", "write"] : [tool]) {
				map[name] = isUniform && base === "allow" && map[name] !== false;
			}
		} else if (tool === "bash" && !isUniform) {
			map.bash = true;
			// A command that the user would be asked about is not run.
			const list = [{ pattern: "*", effect: base }, ...exceptions];
			rules.commandRules.push(list.map(({ pattern, effect }) => ({ pattern, allow: effect === "allow" })));
		} else throw new Error(`its rule for ${tool}`);
	}
	applyToolMap(rules, map);
}

function permissionsIn(written: unknown): { tool: string; pattern: string; effect: string }[] {
	const rule = (tool: unknown, pattern: unknown, effect: unknown) => ({
		tool: String(tool),
		pattern: String(pattern),
		effect: typeof effect === "boolean" ? (effect ? "allow" : "deny") : String(effect).toLowerCase(),
	});
	const entriesOf = (value: unknown) => Object.entries(isRecord(value) ? value : { "*": value });
	if (Array.isArray(written)) return written.map((it) => rule(it?.action ?? it, it?.resource ?? "*", it?.effect));
	return entriesOf(written).flatMap(([tool, value]) => entriesOf(value).map((entry) => rule(tool, ...entry)));
}

function parseItem(item: string): { name: string; patterns?: string[] } {
	const [, written = "", inside = "*"] = /^([^ (]*) ?(?:\((.*?)\)?)?$/s.exec(item) ?? [];
	const name = piName(written);
	const isWhole = /^\s*(\.\/)?(\*\*\/)?\**\s*$/.test(inside);
	if (/^[-+!]/.test(name) || !(isWhole || name === "bash" || FOREIGN_TOOLS.test(name))) throw new Error(item);
	const patterns = inside.split(",").map((pattern) => pattern.trim().replace(/:\*$/, " *"));
	return isWhole ? { name } : { name, patterns };
}

function piName(written: string): string {
	const name = written.toLowerCase().replace(/["']/g, "");
	const [, server, tool = "*"] = /^mcp:([^/]+)(?:\/(.+))?$/.exec(name) ?? /^mcp__((?:(?!__)[^*])+)$/.exec(name) ?? [];
	return server ? `mcp__${server}__${tool}` : (PI_NAMES.get(name) ?? name.replace(/^ext:.*\//, ""));
}
