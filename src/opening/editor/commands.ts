import { lstatSync } from "node:fs";
import type { AgentToolResult, ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../errors.ts";
import { resolveToolPath } from "../../host/paths.ts";
import { anchoredEdit } from "./anchor.ts";
import { readWhole, requireTool, throughPi } from "./files.ts";
import { applySplice, insertion, replacement, type Splice } from "./splice.ts";
import type { EditorArguments } from "./tool.ts";
import { view } from "./view.ts";

/** Replies as DSH's editor does: plain text, and a failure begins with `Error: `. */
export async function runEditor(call: EditorArguments, ctx: ExtensionToolContext): Promise<AgentToolResult<undefined>> {
	try {
		return { content: [{ type: "text", text: await run(call, ctx) }], details: undefined };
	} catch (error) {
		throw new Error(`Error: ${messageOf(error)}`);
	}
}

function run(call: EditorArguments, ctx: ExtensionToolContext): Promise<string> {
	if (!call.path.trim()) throw new Error("`path` is empty.");
	const path = resolveToolPath(call.path, ctx.cwd);
	switch (call.command) {
		case "view":
			return view(ctx, path, call.view_range);
		case "create":
			return create(ctx, path, required(call, "file_text"));
		case "str_replace": {
			const oldText = required(call, "old_str");
			if (!oldText) throw new Error("Parameter `old_str` is empty for command: str_replace");
			return edit(ctx, path, (content) => replacement(content, oldText, call.new_str ?? "", path));
		}
		case "insert": {
			const [line, text] = [required(call, "insert_line"), required(call, "new_str")];
			return edit(ctx, path, (content) => insertion(content, line, text));
		}
	}
}

function required<Name extends keyof EditorArguments>(call: EditorArguments, name: Name) {
	const value = call[name];
	if (value === undefined) throw new Error(`Parameter \`${name}\` is required for command: ${call.command}`);
	return value;
}

async function create(ctx: ExtensionToolContext, path: string, content: string): Promise<string> {
	if (lstatSync(path, { throwIfNoEntry: false }))
		throw new Error(`${path} already exists, and \`create\` never overwrites.`);
	await throughPi(ctx, "write", { path, content });
	return `File created successfully at: ${path}`;
}

async function edit(ctx: ExtensionToolContext, path: string, plan: (content: string) => Splice): Promise<string> {
	// Also when the change goes through `write`, and before the file is read.
	requireTool(ctx, "edit");
	const content = await readWhole(path);
	const splice = plan(content);
	if (content.slice(splice.start, splice.end) === splice.text)
		return `${path} is unchanged: the new text equals the old.`;
	const anchored = anchoredEdit(content, splice);
	if (anchored) await throughPi(ctx, "edit", { path, edits: [anchored] });
	else await throughPi(ctx, "write", { path, content: applySplice(content, splice) });
	return `Edited ${path} successfully.`;
}
