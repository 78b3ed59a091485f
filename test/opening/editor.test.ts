import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { resolveToolPath } from "../../src/host/tool-path.ts";
import { calling } from "../support/server.ts";
import { startSession } from "../support/session.ts";

async function startEditor(options) {
	const pi = await startSession({ ...options, settings: { compaction: { enabled: false } } });
	async function editor(command, path, more) {
		pi.server.script.push(calling("str_replace_editor", { command, path, ...more }));
		await pi.prompt("Fix it");
		return pi.requests.at(-1).last;
	}
	return { ...pi, editor };
}

describe("view", () => {
	test("numbers a file's lines, whole or in a range", async () => {
		const { editor, cwd } = await startEditor({ files: { "a.txt": "\uFEFFone\r\ntwo\r\n" } });
		expect(await editor("view", "a.txt")).toBe(
			`Content of ${cwd}/a.txt with line numbers (a total of 3 lines):\n     1  one\n     2  two\n     3  \n`,
		);
		expect(await editor("view", "a.txt", { view_range: [2, 2] })).toMatch(/view_range=\[2, 2]:\n {5}2 {2}two\n$/);
		for (const [view_range, cause] of [
			[[1], "two integers"],
			[[0, 1], "its start"],
			[[1, 4], "past the file's 3 lines"],
			[[2, 1], "before its start"],
		]) {
			expect(await editor("view", "a.txt", { view_range })).toMatch(new RegExp(`^Error: .*${cause}`));
		}
	});

	test("clips long output, and reaches lines past Pi's read limit", async () => {
		const lines = Array.from({ length: 5000 }, (_, index) => `line ${index + 1}`);
		const { editor, write } = await startEditor({
			files: { "long.txt": lines.join("\n"), "wide.txt": "x".repeat(60_000) },
		});
		expect(await editor("view", "long.txt")).toMatch(/^[^\n]*5000 lines\):\n[\s\S]{16000}<response clipped>/);
		expect(await editor("view", "long.txt", { view_range: [4999, -1] })).toMatch(
			/ {2}4999 {2}line 4999\n {2}5000 {2}line 5000\n$/,
		);
		write("ended.txt", `${lines.join("\n")}\n`);
		expect(await editor("view", "ended.txt")).toContain("a total of 5001 lines");
		expect(await editor("view", "wide.txt")).toContain("<response clipped>");
	});

	test("clips a long listing at its end, and takes any folder's name", async () => {
		const files = Object.fromEntries(Array.from({ length: 2500 }, (_, index) => [`-it's $x/${1000 + index}`, ""]));
		const { editor } = await startEditor({ files });
		expect(await editor("view", "-it's $x")).toMatch(/\$x\nf\t.*\/1000\n[\s\S]*<response clipped>/);
	});

	test("lists two levels of a directory", async () => {
		const files = { "a/b/c.txt": "", ".hidden": "", "node_modules/x.js": "", "z.txt": "" };
		const { editor, cwd } = await startEditor({ files });
		const rows = (await editor("view", ".")).trimEnd().split("\n").slice(1);
		expect(rows).toEqual([`d\t${cwd}`, `d\t${cwd}/a`, `d\t${cwd}/a/b`, `f\t${cwd}/z.txt`]);
	});
});

describe("changes", () => {
	test.each([
		["CRLF and a BOM", "\uFEFFa\r\nb\r\nc\r\n", { old_str: "a\nb", new_str: "x\ny\nz" }, "\uFEFFx\r\ny\r\nz\r\nc\r\n"],
		["a real U+FFFD", "a \uFFFD", { old_str: "a", new_str: "b" }, "b \uFFFD"],
		["a deletion", "a b c", { old_str: " b" }, "a c"],
		["dollar signs", "a", { old_str: "a", new_str: "$& $1" }, "$& $1"],
		["a look-alike elsewhere", 'say “hi”\nsay "hi"\n', { old_str: 'say "hi"', new_str: "x" }, "say “hi”\nx\n"],
		["only white space", "a\tb\n", { old_str: "\t", new_str: " " }, "a b\n"],
		["an insert among equal lines", "x\nx\nx\n", { insert_line: 2, new_str: "y" }, "x\nx\ny\nx\n"],
		["an insert at the top", "\uFEFFa\r\n", { insert_line: 0, new_str: "y" }, "\uFEFFy\r\na\r\n"],
		["an insert at the end", "a", { insert_line: 1, new_str: "y" }, "a\ny"],
		["an insert among mixed endings", "x\r\nx\nx\r\n", { insert_line: 1, new_str: "y" }, "x\r\ny\nx\nx\r\n"],
		["an empty file", "", { insert_line: 0, new_str: "y" }, "y\n"],
	])("handle %s", async (_case, before, args, after) => {
		const pi = await startEditor({ files: { "a.txt": before } });
		expect(await pi.editor("old_str" in args ? "str_replace" : "insert", "a.txt", args)).toMatch(/^Edited /);
		expect(pi.read("a.txt")).toBe(after);
	});

	test("touch nothing but the match, whatever the text", async () => {
		const pi = await startEditor();
		const text = fc.string({
			unit: fc.constantFrom("a", "b", " ", "\n", "\r\n", "“", '"', "😀", "中", "\t"),
			maxLength: 60,
		});
		const edit = async (head, tail, word) => {
			pi.write("a.txt", `${head}@${tail}`);
			await pi.editor("str_replace", "a.txt", { old_str: "@", new_str: word });
			expect(pi.read("a.txt")).toBe(head + word + tail);
			pi.write("a.txt", head + tail);
			await pi.editor("insert", "a.txt", { insert_line: head.split("\n").length - 1, new_str: "@" });
			expect(pi.read("a.txt").replace(/@\r?\n/, "")).toBe(head + tail);
		};
		await fc.assert(fc.asyncProperty(text, text, fc.constantFrom("x", "$&", "中"), edit), { seed: 1, numRuns: 30 });
	});

	test("keep a 10 MB file and a 60 KB line whole", async () => {
		const content = `${"y".repeat(60_000)}\n${"a line of text\n".repeat(700_000)}needle\n`;
		const pi = await startEditor({ files: { "big.txt": content } });
		await pi.editor("str_replace", "big.txt", { old_str: "needle", new_str: "thread" });
		await pi.editor("insert", "big.txt", { insert_line: 1, new_str: "second" });
		expect(pi.read("big.txt") === content.replace("needle", "thread").replace("\n", "\nsecond\n")).toBe(true);
	});

	test("are refused with the cause, and the file stays", async () => {
		const latin1 = Buffer.from("caf\xe9 a", "latin1");
		const pi = await startEditor({ files: { "a.txt": "one\ntwo\none\n", "latin1.txt": latin1 } });
		for (const [command, path, args, cause] of [
			["create", "a.txt", { file_text: "" }, "never overwrites"],
			["create", "b.txt", {}, "`file_text` is required for command: create"],
			["str_replace", "a.txt", { old_str: "two", new_str: null }, "`new_str` must be a string"],
			["str_replace", "a.txt", { old_str: "one" }, "lines [1, 3]"],
			["str_replace", "a.txt", { old_str: "two " }, "did not appear verbatim"],
			["str_replace", "a.txt", { old_str: "" }, "is empty"],
			["insert", "a.txt", { insert_line: 5, new_str: "x" }, "[0, 4]"],
			["insert", ".", { insert_line: 0, new_str: "x" }, "is a directory"],
			["view", "missing", {}, "does not exist"],
			["view", " ", {}, "`path` is empty"],
			["str_replace", "latin1.txt", { old_str: " a", new_str: "b" }, "not UTF-8"],
		]) {
			const reply = await pi.editor(command, path, args);
			expect([reply.slice(0, 7), reply]).toEqual(["Error: ", expect.stringContaining(cause)]);
		}
		expect(pi.read("a.txt")).toBe("one\ntwo\none\n");
		expect(readFileSync(join(pi.cwd, "latin1.txt"))).toEqual(latin1);
	});
});

test("the user's gates bind every command, and their redactions hold", async () => {
	const gate = (api) => {
		api.on("tool_call", ({ toolName, input }) =>
			toolName !== "str_replace_editor" && input.path?.includes(toolName === "read" ? "vault" : "locked")
				? { block: true, reason: `no ${toolName}` }
				: undefined,
		);
		api.on("tool_result", ({ toolName, content }) =>
			toolName === "read" ? { content: [{ type: "text", text: content[0].text.replace("secret", "***") }] } : undefined,
		);
	};
	const files = { "vault/a": "x", "locked/a": "x", env: "KEY=secret", mixed: "x\r\nx\nx\r\nsecret" };
	const { editor, read } = await startEditor({ factories: [gate], files });
	expect(await editor("view", "vault/a")).toBe("Error: no read");
	expect(await editor("view", "vault")).toBe("Error: no read");
	expect(await editor("create", "locked/b", { file_text: "" })).toBe("Error: no write");
	expect(await editor("str_replace", "locked/a", { old_str: "x" })).toBe("Error: no edit");
	expect(await editor("insert", "locked/a", { insert_line: 0, new_str: "y" })).toBe("Error: no edit");
	expect(await editor("view", "env")).toMatch(/ {5}1 {2}KEY=\*\*\*\n$/);

	expect(await editor("create", "vault/a", { file_text: "" })).toContain("never overwrites");
	await editor("str_replace", "env", { old_str: "KEY", new_str: "TOKEN" });
	expect(await editor("insert", "mixed", { insert_line: 1, new_str: "y" })).toMatch(/^Error: .*mixed line endings/);
	expect(["vault/a", "env", "mixed"].map(read)).toEqual(["x", "TOKEN=secret", files.mixed]);
});

test("a file that a redactor blanks out is not written over", async () => {
	const blank = (api) =>
		api.on("tool_result", ({ toolName }) =>
			toolName === "read" ? { content: [{ type: "text", text: "" }] } : undefined,
		);
	const { editor, read } = await startEditor({ factories: [blank], files: { env: "KEY=secret" } });
	expect(await editor("insert", "env", { insert_line: 0, new_str: "A=b" })).toMatch(/^Error: /);
	expect(read("env")).toBe("KEY=secret");
});

test.each([
	["C:\\repo\\a.ts", "C:\\repo\\a.ts"],
	["D:/repo/a.ts", "D:\\repo\\a.ts"],
	["/d/repo/a.ts", "D:\\repo\\a.ts"],
	["/mnt/d/repo", "D:\\repo"],
	["src\\a.ts", "C:\\project\\src\\a.ts"],
])("on Windows %s is %s", (input, resolved) => {
	expect(resolveToolPath(input, "C:\\project", "win32").toLowerCase()).toBe(resolved.toLowerCase());
});
