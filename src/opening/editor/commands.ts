// The editor's four commands. They reply as DeepSeek Harness's do: a failure begins with `Error: `.
import type { ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../errors.ts";
import { resolveToolPath } from "../../host/tool-path.ts";
import type { ToolSite } from "../../host/tools.ts";
import { anchoredEdit } from "./anchor.ts";
import { change, exists, readWhole, requireTool, type Target } from "./files.ts";
import { applySplice, insertion, replacement, type Splice } from "./splice.ts";
import { view } from "./view.ts";

export interface EditorCall {
	command: "view" | "create" | "str_replace" | "insert";
	path: string;
	file_text?: string;
	insert_line?: number;
	new_str?: string;
	old_str?: string;
	view_range?: number[];
}

export async function runEditor(call: EditorCall, site: ToolSite, ctx: ExtensionToolContext): Promise<string> {
	try {
		if (!call.path.trim()) throw new Error("`path` is empty.");
		const path = resolveToolPath(call.path, ctx.cwd);
		const localPath = (await site.locate?.(path)) ?? path;
		return await run(call, { pi: site.pi, ctx, path, spelling: call.path, localPath });
	} catch (error) {
		throw new Error(`Error: ${messageOf(error)}`);
	}
}

function run(call: EditorCall, target: Target): Promise<string> {
	switch (call.command) {
		case "view":
			return view(target, call.view_range);
		case "create":
			return create(target, required(call, "file_text"));
		case "str_replace": {
			const oldText = required(call, "old_str");
			if (!oldText) throw new Error("Parameter `old_str` is empty for command: str_replace");
			return edit(target, (content) => replacement(content, oldText, call.new_str ?? "", target.path));
		}
		case "insert": {
			const [line, text] = [required(call, "insert_line"), required(call, "new_str")];
			return edit(target, (content) => insertion(content, line, text));
		}
	}
}

function required<Name extends keyof EditorCall>(call: EditorCall, name: Name) {
	const value = call[name];
	if (value !== undefined) return value;
	throw new Error(`Parameter \`${name}\` is required for command: ${call.command}`);
}

async function create(target: Target, content: string): Promise<string> {
	const { path } = target;
	requireTool(target, "write");
	if (await exists(target)) throw new Error(`${path} already exists, and \`create\` never overwrites.`);
	await change(target, "write", { content });
	return `File created successfully at: ${path}`;
}

async function edit(target: Target, plan: (content: string) => Splice): Promise<string> {
	const { path } = target;
	// A user who took `edit` away allows no edit through `write` either.
	requireTool(target, "edit");
	const { content, mayWriteBack } = await readWhole(target);
	const splice = plan(content);
	if (content.slice(splice.start, splice.end) === splice.text) {
		return `${path} is unchanged: the new text equals the old.`;
	}
	const anchored = anchoredEdit(content, splice);
	if (anchored) await change(target, "edit", { edits: [anchored] });
	else if (mayWriteBack) await change(target, "write", { content: applySplice(content, splice) });
	else throw new Error(`${path} is blank or has mixed line endings there, and cannot be edited exactly. Use bash.`);
	return `Edited ${path} successfully.`;
}
