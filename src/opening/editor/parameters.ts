// The editor's arguments, as DeepSeek Harness defines them.
import { type Static, Type } from "typebox";

export const EditorCall = Type.Object({
	command: Type.Enum(["view", "create", "str_replace", "insert"]),
	path: Type.String(),
	file_text: Type.Optional(Type.String()),
	insert_line: Type.Optional(Type.Integer()),
	new_str: Type.Optional(Type.String()),
	old_str: Type.Optional(Type.String()),
	view_range: Type.Optional(Type.Array(Type.Integer())),
});

export type EditorCall = Static<typeof EditorCall>;
