import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { type Static, Type } from "typebox";
import { lazy } from "../../lazy.ts";
import { oneLine } from "../../ui/say.ts";
import { EDITOR_TOOL } from "../session.ts";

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

export type EditorArguments = Static<typeof parameters>;

/** Models never see this definition: a minimal request declares DSH's own, and every other request none. */
export const editorTool: ToolDefinition<typeof parameters, undefined> = {
	name: EDITOR_TOOL,
	label: "editor",
	description: "View, create and edit files.",
	parameters,
	exposure: "model-only",
	// An edit is planned on the file as the calls before it left it.
	executionMode: "sequential",

	prepareArguments(input) {
		const call = input as EditorArguments;
		// Pi drops null arguments, and an absent new_str deletes the match.
		if (call?.new_str === null && call.command === "str_replace") {
			throw new Error("Error: `new_str` must be a string. Send an empty one to delete the text.");
		}
		return call;
	},

	async execute(_id, call, _signal, _onUpdate, ctx) {
		return (await loadCommands()).runEditor(call, ctx);
	},

	renderCall({ command = "", path = "" }, theme) {
		const title = theme.fg("toolTitle", theme.bold(`editor ${oneLine(String(command))}`));
		return new Text(`${title} ${theme.fg("accent", oneLine(String(path)))}`, 0, 0);
	},
};
