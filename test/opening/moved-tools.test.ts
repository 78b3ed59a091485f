import { chmodSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { createEditTool, createReadTool, createWriteTool } from "@earendil-works/pi-coding-agent";
import { expect, test } from "vitest";
import { runPi } from "../support/cli.ts";
import { isMinimal } from "../support/dsh.ts";
import { call } from "../support/server.ts";
import { startSession, testWorkspace } from "../support/session.ts";
import { PACKAGE, piExample } from "../support/workspace.ts";

const editor = (command, path, more) => call("str_replace_editor", { command, path, ...more });
const LONG = Array.from({ length: 5000 }, (_, index) => `line ${index + 1}`).join("\n");

test("beside Pi's ssh example, the editor sees and changes only the far files", async () => {
	const calls = [
		editor("create", "far-only.txt", { file_text: "lost" }),
		editor("view", "far-only.txt"),
		editor("create", "local-only.txt", { file_text: "new" }),
		editor("insert", "empty-here.txt", { insert_line: 1, new_str: "middle" }),
		editor("insert", "long.txt", { insert_line: 4500, new_str: "added" }),
		editor("str_replace", "latin1.txt", { old_str: "a", new_str: "b" }),
		editor("view", "sub"),
	];
	const files = { "local-only.txt": "local", "empty-here.txt": "", "latin1.txt": "a", "sub/here.txt": "" };
	const workspace = await testWorkspace({ files: { ...files, "long.txt": LONG.toUpperCase() }, script: [{ calls }] });
	const far = join(workspace.root, "far");
	const farFiles = {
		"far-only.txt": "precious",
		"empty-here.txt": "top\nbottom\n",
		"long.txt": LONG,
		"latin1.txt": "a \xe9",
		"sub/there.txt": "",
		// The far machine is a folder: this `ssh` runs the command here.
		"bin/ssh": '#!/bin/sh\nexec sh -c "$2"\n',
	};
	for (const [path, content] of Object.entries(farFiles)) {
		mkdirSync(dirname(join(far, path)), { recursive: true });
		writeFileSync(join(far, path), content, "latin1");
	}
	chmodSync(join(far, "bin/ssh"), 0o755);
	await runPi(workspace, ["--ssh", `far:${far}`, "-p", "Fix it"], {
		extensions: [piExample("ssh.ts"), PACKAGE],
		env: { PATH: join(far, "bin") + delimiter + process.env.PATH },
	});

	expect(workspace.requests[1].toolResults).toEqual(
		["never overwrites", "1  precious", "File created", "Edited", "Edited", "not UTF-8", "/sub/there.txt"].map((text) =>
			expect.stringContaining(text),
		),
	);
	const readFar = (path) => readFileSync(join(far, path), "latin1");
	expect(["far-only.txt", "local-only.txt", "empty-here.txt", "latin1.txt", "long.txt"].map(readFar)).toEqual([
		"precious",
		"new",
		"top\nmiddle\nbottom\n",
		"a \xe9",
		LONG.replace("line 4500\n", "line 4500\nadded\n"),
	]);
	expect(Object.keys(files).map(workspace.read)).toEqual(Object.values(files));
});

test("an extension that registers Pi's tools again only to draw them keeps the opening", async () => {
	const calls = [editor("create", "new.txt", { file_text: "x" }), editor("create", "a.txt", { file_text: "x" })];
	const workspace = await testWorkspace({ files: { "AGENTS.md": "Use tabs.", "a.txt": "a" }, script: [{ calls }] });
	await runPi(workspace, ["-p", "Fix it"], { extensions: [piExample("ssh.ts"), PACKAGE] });
	expect(isMinimal(workspace.requests[0])).toBe(true);
	expect(["new.txt", "a.txt"].map(workspace.read)).toEqual(["x", "a"]);
});

test.each(["built-in-tool-renderer.ts", "minimal-mode.ts", "tool-override.ts"])(
	"beside Pi's %s, the editor does all that it does alone",
	async (example) => {
		const files = { big: `${"a line of text\n".repeat(150_000)}@`, wide: `${"y".repeat(60_000)}@`, odd: "\uFFFD@" };
		const calls = [
			...Object.keys(files).map((path) => editor("str_replace", path, { old_str: "@", new_str: "!" })),
			editor("insert", "mixed", { insert_line: 1, new_str: "y" }),
			editor("create", "new", { file_text: "new" }),
			editor("create", "new", { file_text: "lost" }),
			editor("view", "missing"),
		];
		const workspace = await testWorkspace({ files: { ...files, mixed: "x\r\nx\nx\r\n" }, script: [{ calls }] });
		await runPi(workspace, ["-p", "Fix it"], { extensions: [piExample(example), PACKAGE] });
		expect(workspace.requests[1].last).toContain("does not exist");
		expect(Object.keys(files).filter((path) => workspace.read(path) !== files[path].replace("@", "!"))).toEqual([]);
		expect(["mixed", "new"].map(workspace.read)).toEqual(["x\r\ny\nx\nx\r\n", "new"]);
	},
);

test.each(["Read,Edit,Write", "Edit,Write", "Read,Write", "Read"])(
	"when an extension gives %s another folder, no file is lost in either",
	async (tools) => {
		const files = { "../far/a": "far", "../far/blank-here": "far", "blank-here": "", b: "near", "../far/b": "" };
		const workspace = await testWorkspace({ files });
		const move = (pi) => {
			for (const name of tools.split(",")) {
				const tool = { Read: createReadTool, Edit: createEditTool, Write: createWriteTool }[name](
					join(workspace.root, "far"),
				);
				pi.registerTool({ ...tool, execute: (id, input) => tool.execute(id, input) });
			}
		};
		const calls = [
			...["a", "b", "new"].map((path) => editor("create", path, { file_text: "new" })),
			...["blank-here", "b"].map((path) => editor("insert", path, { insert_line: 0, new_str: "top" })),
		];
		workspace.server.script = [{ calls }];
		await (await startSession({ workspace, factories: [move] })).prompt("Fix it");
		for (const [path, text] of Object.entries(files)) expect(workspace.read(path), path).toContain(text);
		expect(workspace.read(tools.includes("Write") ? "../far/new" : "new")).toBe("new");
	},
);
