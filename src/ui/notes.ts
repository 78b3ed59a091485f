// One-line notes in the chat about what pi-tiller did, such as a repair or a change of model.
import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { oneLine, say } from "./say.ts";

const NOTE_ENTRY = "tiller-note";

/** Something that we did on the user's behalf. It is stored in the session and never sent to a model. */
export interface Note {
	kind: string;
	text: string;
	/** Set when the chat shows this elsewhere, so the note is only counted. */
	isHidden?: boolean;
}

export function addNote(pi: ExtensionAPI, ctx: ExtensionContext, given: Note): void {
	const note: Note = { ...given, text: oneLine(given.text, 400) };
	pi.appendEntry(NOTE_ENTRY, note);
	if (ctx.mode !== "tui") say(ctx, `tiller: ${note.text}`);
}

export function notesIn(entries: readonly SessionEntry[]): Note[] {
	return entries.flatMap((entry) =>
		entry.type === "custom" && entry.customType === NOTE_ENTRY ? [entry.data as Note] : [],
	);
}

export function renderNotes(pi: ExtensionAPI): void {
	pi.registerEntryRenderer<Note>(NOTE_ENTRY, ({ data }, _options, theme) =>
		data && !data.isHidden ? new Text(theme.fg("dim", `tiller: ${oneLine(data.text, 400)}`), 1, 0) : undefined,
	);
}
