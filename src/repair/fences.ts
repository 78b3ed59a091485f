// Follows Markdown code fences, and `<pre>` and the like, through a text.

const FENCE_LINE = /^[\s>]*(?:(?:[-*+]|\d{1,3}[.)]) +)?(`{3,}|~{3,})(.*)$/;
const FENCE_AFTER_WORDS = /^[^`]*(`{3,})\w*$/;
const ELEMENT_LINE = /^\s*<(pre|code|blockquote|example|!--)(?![\w-])/;

export class Fences {
	#fence = "";
	#element = "";

	get isOpen(): boolean {
		return this.#fence !== "" || this.#element !== "";
	}

	/** A last line with no line break may go on, so it cannot close a fence. */
	read(text: string): this {
		const lines = text.split("\n");
		for (const [index, line] of lines.entries()) this.readLine(line.trimEnd(), index < lines.length - 1);
		return this;
	}

	readLine(line: string, isWhole = true): void {
		const [, fence = "", info = ""] = FENCE_LINE.exec(line.slice(0, 200)) ?? [];
		if (this.#fence) {
			if (isWhole && !info && fence.startsWith(this.#fence)) this.#fence = "";
		} else if (this.#element) {
			if (line.includes(this.#element)) this.#element = "";
		} else if (fence) {
			if (!info.includes("```")) this.#fence = fence;
		} else {
			this.#fence = (isWhole && FENCE_AFTER_WORDS.exec(line)?.[1]) || "";
			const opening = ELEMENT_LINE.exec(line)?.[1];
			const closing = opening === "!--" ? "-->" : `</${opening}>`;
			if (opening && !line.includes(closing)) this.#element = closing;
		}
	}
}
