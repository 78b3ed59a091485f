import { expect, test } from "vitest";
import { mendCalls } from "../../src/repair/arguments.ts";
import { replyOf, TOOLS } from "./replies.ts";

const TEXT = { type: "string" };
const tool = (name, properties, required, more) => ({
	name,
	parameters: { type: "object", properties, required, ...more },
});
const tools = [
	...TOOLS,
	tool("editor", { command: TEXT, path: TEXT, old_str: TEXT, new_str: TEXT }, ["command", "path"]),
	tool("rpc", { arguments: { type: "object" }, cmd: TEXT }, []),
	tool("copy", { path: TEXT, filePath: TEXT }, ["path"]),
	tool("open", { path: TEXT }, [], { additionalProperties: true }),
];
const EDIT = { path: "a", edits: [{ oldText: "x", newText: "" }] };

test.each([
	["bash", { arguments: { command: "ls" } }, { command: "ls" }],
	["bash", { arguments: '{"command":"ls"}' }, { command: "ls" }],
	["bash", { arguments: { arguments: { cmd: "ls" } } }, { command: "ls" }],
	["bash", { name: "bash", arguments: { command: "ls" } }, { command: "ls" }],
	["bash", { cmd: "ls", timeout: 5 }, { command: "ls", timeout: 5 }],
	["read", { file_path: "a" }, { path: "a" }],
	["write", { file_path: "a", content: '{"cmd":1}' }, { path: "a", content: '{"cmd":1}' }],
	["edit", { path: "a", old_str: "x", new_str: "" }, EDIT],
	["edit", { file_path: "a", old_string: "x", new_string: "" }, EDIT],
	["edit", { file_path: "a", oldText: "x", newText: "" }, EDIT],
	["edit", { path: "a", edits: [{ old_string: "x", new_string: "" }] }, EDIT],
	["edit", { arguments: EDIT }, EDIT],
	[
		"editor",
		{ command: "str_replace", path: "a", old_str: "x", new_string: "y" },
		{ command: "str_replace", path: "a", old_str: "x", new_str: "y" },
	],
])("mends %s %j", (name, args, expected) => {
	const { reply, notes } = mendCalls(replyOf({ calls: [{ name, arguments: args }] }), tools);
	expect(reply.content[0].arguments).toEqual(expected);
	expect(notes).toHaveLength(1);
});

test.each([
	["a valid call", "bash", { command: "ls" }],
	["a valid call with a spare field", "bash", { command: "ls", cmd: "pwd" }],
	["a valid call with a spare wrapper", "bash", { command: "ls", arguments: { command: "pwd" } }],
	["a form that Pi's edit accepts", "edit", { path: "a", oldText: "x", newText: "y" }],
	["fields that the tool declares", "rpc", { arguments: { cmd: "ls" } }],
	["a tool that takes any field", "open", { file_path: "a" }],
	["two candidates for one field", "read", { file_path: "a", filePath: "b" }],
	["two fields for one candidate", "copy", { file_path: "a" }],
	["half a replacement", "edit", { path: "a", old_str: "x" }],
	["a wrapper that names another tool", "bash", { name: "read", arguments: { command: "ls" } }],
	["a wrapper around a wrong call", "bash", { arguments: { script: "ls" } }],
	["an unknown tool", "shell", { cmd: "ls" }],
])("leaves %s", (_case, name, args) => {
	const reply = replyOf({ calls: [{ name, arguments: args }] });
	expect(mendCalls(structuredClone(reply), tools)).toEqual({ reply, notes: [] });
});
