// DeepSeek Harness's `str_replace_editor` as a Pi tool. No model sees this definition: a minimal
// request declares the harness's own, and every other request leaves the tool out.
import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { Type } from "typebox";
import type { ToolSite } from "../../host/tools.ts";
import { lazy } from "../../lazy.ts";
import { oneLine } from "../../ui/say.ts";
import { EDITOR_TOOL } from "../session.ts";
import type { EditorCall } from "./commands.ts";

const loadCommands = lazy(() => import("./commands.ts"));

const parameters = Type.Object({
	command: Type.Enum(["view", "create", "str_replace", "insert"]),
	path: Type.String(),
	file_text: Type.Optional(Type.String()),
	insert_line: Type.Optional(Type.Integer()),
	new_str: Type.Optional(Type.String()),
	old_str: Type.Optional(Type.String()),
	view_range: Type.Optional(Type.Array(Type.Integer())),
});

export function editorTool(site: ToolSite): ToolDefinition<typeof parameters, undefined> {
	return {
		name: EDITOR_TOOL,
		label: "editor",
		description: "View, create and edit files.",
		parameters,
		exposure: "model-only",
		// An edit is planned on the file as the calls before it left it.
		executionMode: "sequential",

		prepareArguments(input) {
			const call = input as EditorCall;
			// Pi drops null arguments, and an absent new_str deletes the match.
			if (call?.new_str === null && call.command === "str_replace") {
				throw new Error("Error: `new_str` must be a string. Send an empty one to delete the text.");
			}
			return call;
		},

		async execute(_id, call, _signal, _onUpdate, ctx) {
			const text = await (await loadCommands()).runEditor(call, site, ctx);
			return { content: [{ type: "text", text }], details: undefined };
		},

		renderCall({ command = "", path = "" }, theme) {
			const title = theme.fg("toolTitle", theme.bold(`editor ${oneLine(String(command))}`));
			return new Text(`${title} ${theme.fg("accent", oneLine(String(path)))}`, 0, 0);
		},
	};
}
