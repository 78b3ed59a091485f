// DeepSeek Harness's `str_replace_editor` as a Pi tool. No model sees this definition: a minimal
// request declares the harness's own, and every other request leaves the tool out.
import type { ExtensionAPI, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { lazy } from "../../lazy.ts";
import { oneLine } from "../../ui/say.ts";
import { EDITOR_TOOL } from "../session.ts";
import { EditorCall } from "./parameters.ts";

const loadCommands = lazy(() => import("./commands.ts"));

export function editorTool(pi: ExtensionAPI): ToolDefinition<typeof EditorCall, undefined> {
	return {
		name: EDITOR_TOOL,
		label: "editor",
		description: "View, create and edit files.",
		parameters: EditorCall,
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
			const text = await (await loadCommands()).runEditor(call, pi, ctx);
			return { content: [{ type: "text", text }], details: undefined };
		},

		renderCall({ command = "", path = "" }, theme) {
			const title = theme.fg("toolTitle", theme.bold(`editor ${oneLine(String(command))}`));
			return new Text(`${title} ${theme.fg("accent", oneLine(String(path)))}`, 0, 0);
		},
	};
}
