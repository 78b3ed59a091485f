import { expect, test } from "vitest";
import { bash, v4 } from "./grammars.ts";
import { repair, replyOf, TOOLS } from "./replies.ts";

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
const CLOSER = "</｜DSML｜parameter>";
const EDIT = { path: "a", edits: [{ oldText: "x", newText: "" }] };

test.each([
	["bash", { arguments: { command: "ls" } }, { command: "ls" }],
	["bash", { arguments: '{"command":"ls"}' }, { command: "ls" }],
	["bash", { arguments: { arguments: { cmd: "ls" } } }, { command: "ls" }],
	["bash", { name: "bash", arguments: { command: "ls" } }, { command: "ls" }],
	["bash", { arguments: '{"command":"ls"}', timeout: "" }, { command: "ls" }],
	["write", { path: "a", input: { content: "x" } }, { path: "a", content: "x" }],
	["read", { path: "a", offset: "None", limit: "null" }, { path: "a" }],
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
	["bash", { arguments: "cat a.txt" }, { command: "cat a.txt" }],
	["bash", { input: "{ ls; pwd; }", timeout: 5 }, { command: "{ ls; pwd; }", timeout: 5 }],
	["bash", { arguments: { arguments: "ls" } }, { command: "ls" }],
	["read", { args: "a.txt" }, { path: "a.txt" }],
	["bash", { command: "ls", timeout: "" }, { command: "ls" }],
	["read", { path: "a", offset: "", limit: " " }, { path: "a" }],
	["read", { path: "[a.md](a.md)" }, { path: "a.md" }],
	["read", { file_path: "docs/[说明.md](http://说明.md)" }, { path: "docs/说明.md" }],
	["read", { path: "[`src/a b.ts`](./src/a%20b.ts)" }, { path: "src/a b.ts" }],
	["read", { path: "[a.ts](file:///srv/app/a.ts)" }, { path: "/srv/app/a.ts" }],
	["write", { path: "[a.md](https://a.md/)", content: "[a.md](a.md)" }, { path: "a.md", content: "[a.md](a.md)" }],
	...[
		"</｜DSML｜parameter",
		"</｜DSML｜parameter>",
		"</｜DSML｜ parameter>\n</｜DSML｜ invoke>\n</｜DSML｜ calls>\n",
		"</ | DSML | parameter>",
		"</｜｜DSML｜｜",
		"</｜DS",
		"</think>",
		"</parameter>\n</invoke>",
		"<｜tool▁call▁end｜><｜tool▁calls▁end｜><｜end▁of▁sentence｜>",
		"<｜end▁of▁sentence｜>",
		"</｜DSML｜parameter>\n</｜DSML｜invoke>\n<｜DSML｜",
	].map((tail) => ["write", { path: "a", content: `port = 8080\n${tail}` }, { path: "a", content: "port = 8080\n" }]),
	["write", { path: `a${CLOSER}`, content: `<p>hi</p>${CLOSER}` }, { path: "a", content: "<p>hi</p>" }],
	["bash", { command: `ls -l ${CLOSER}` }, { command: "ls -l " }],
	["edit", { path: "a", edits: [{ oldText: "x", newText: CLOSER }] }, EDIT],
	["write", { path: "a", content: `On DSML.${CLOSER.slice(0, -1)}` }, { path: "a", content: "On DSML." }],
])("mends %s %j", async (name, args, expected) => {
	const { reply, notes } = await repair({ calls: [{ name, arguments: args }] }, tools);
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
	["a wrapper that contradicts a field", "write", { path: "a", input: { path: "b", content: "x" } }],
	["an unknown tool", "shell", { cmd: "ls" }],
	["a bare value that two fields could take", "write", { arguments: "a.txt" }],
	["broken JSON in a wrapper", "bash", { arguments: '{"command": "rm -r bui' }],
	["a blank text", "write", { path: "a", content: "" }],
	["a route's brackets", "read", { path: "app/[id](modal)/page.tsx" }],
	["a link to something else", "read", { path: "[the manual](https://example.com/a.md)" }],
	["a file that holds a whole call", "write", { path: "a.md", content: `Usage:\n${v4(bash("ls"), bash("pwd"))}` }],
	["a file about the tags", "write", { path: "a.md", content: `In DSML a value ends with\n${CLOSER}\n` }],
	["a sentence that ends in a tag", "write", { path: "a.md", content: `A value ends with ${CLOSER}\n` }],
	["a Chinese one", "write", { path: "a.md", content: `结束标签是${CLOSER}` }],
	["a transcript with reasoning", "write", { path: "a.txt", content: "<think>hm</think>" }],
	["a list of the tags", "write", { path: "tags.txt", content: `<｜DSML｜invoke>\n${CLOSER}` }],
	["a search for a tag", "bash", { command: `grep -c '${CLOSER}' log` }],
	["an edit that removes a tag", "edit", { path: "a", edits: [{ oldText: `x${CLOSER}`, newText: "x" }] }],
	["an edit beside a tag", "edit", { path: "a", edits: [{ oldText: `x${CLOSER}`, newText: `y${CLOSER}` }] }],
	["XML", "write", { path: "a", content: '<parameter name="port">80</parameter>' }],
	["a piece of an XML file", "edit", { path: "pom.xml", edits: [{ oldText: "80", newText: "80</parameter>" }] }],
])("leaves %s", async (_case, name, args) => {
	const turn = { calls: [{ name, arguments: args }] };
	expect(await repair(structuredClone(turn), tools)).toEqual({ reply: replyOf(turn), notes: [] });
});

test.each([
	`ls${CLOSER}"}`,
	'ls<｜DSML｜parameter name="timeout" string="false">5',
	`echo "hi"${CLOSER}\n<｜DSML｜parameter name="timeout" string="false">5`,
	`ls${CLOSER}\n</｜DSML｜invoke>\n<｜DSML｜invoke name="read">`,
])("a value that has swallowed what follows it doesn't run: %j", async (command) => {
	const { reply } = await repair({ calls: [bash(command)] });
	expect(reply.content).toMatchObject([{ arguments: {}, argumentsError: expect.stringContaining("Send it again") }]);
});
