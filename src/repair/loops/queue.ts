import type { ExtensionAPI, ExtensionContext, InputEvent } from "@earendil-works/pi-coding-agent";

type Queued = Pick<InputEvent, "text" | "images" | "streamingBehavior">;

/**
 * Splits what Pi put into the editor back into messages. Pi joins steering first, then follow-ups, and those still
 * waiting are the latest of each kind. Text that matches no input, such as an expanded template, stays in one piece.
 */
function splitQueue(joined: string, inputs: Queued[]): Queued[] {
	const messages: Queued[] = [];
	let rest = `\n\n${joined}`;
	for (const kind of ["followUp", "steer"]) {
		for (const input of inputs.filter(({ streamingBehavior }) => streamingBehavior === kind).reverse()) {
			if (!rest.endsWith(`\n\n${input.text}`)) break;
			messages.unshift(input);
			rest = rest.slice(0, -input.text.length - 2);
		}
	}
	return rest.trim() ? [{ text: rest.trim(), streamingBehavior: "steer" }, ...messages] : messages;
}

/**
 * Aborts the run. The terminal UI then empties its queue into the editor, ahead of the user's draft; other modes keep
 * theirs. The returned function has the messages queued again when the next run starts. Until then they stay in the
 * editor, so they are never held where the user can't reach them.
 */
export function abortKeepingQueue(pi: ExtensionAPI, ctx: ExtensionContext, inputs: Queued[]): () => void {
	const editorText = () => (ctx.mode === "tui" ? ctx.ui.getEditorText() : "");
	const draft = editorText();
	ctx.abort();
	const text = editorText();
	const moved = text === draft ? "" : draft.trim() ? text.slice(0, -draft.length - 2) : text;
	return () => {
		if (!moved) return;
		const unsubscribe = pi.on("agent_start", () => {
			unsubscribe();
			if (!editorText().startsWith(moved)) return;
			ctx.ui.setEditorText(editorText().slice(moved.length).replace(/^\n\n/, ""));
			for (const { text, images = [], streamingBehavior } of splitQueue(moved, inputs)) {
				pi.sendUserMessage([{ type: "text", text }, ...images], { deliverAs: streamingBehavior });
			}
		});
	};
}
