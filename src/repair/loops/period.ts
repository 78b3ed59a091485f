// Finds text that is an exact copy of itself a fixed distance earlier. It needs no sentence breaks.

/** A repeat is noticed once this many characters have come again, if its block is no longer than the window. */
const SAMPLE = 200;
const WINDOW = 16_000;

export class Period {
	#text = "";
	/** The length of the block that repeats, or 0. */
	length = 0;
	/** How many characters have followed the block's first copy. */
	copied = 0;

	read(more: string): void {
		const text = this.#text.slice(-WINDOW) + more;
		this.#text = text;
		if (this.length > 0 && text.endsWith(more, text.length - this.length)) {
			this.copied += more.length;
			return;
		}
		const sampleStart = text.length - SAMPLE;
		const earlier = sampleStart > 0 ? text.lastIndexOf(text.slice(sampleStart), sampleStart - 1) : -1;
		this.length = earlier < 0 ? 0 : sampleStart - earlier;
		let onset = text.length;
		while (this.length > 0 && text[onset - 1] === text[onset - 1 - this.length]) onset--;
		this.copied = text.length - onset;
	}

	latest(length: number): string {
		return this.#text.slice(-length);
	}
}
