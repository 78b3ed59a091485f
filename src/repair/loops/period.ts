// Finds text that is an exact copy of itself a fixed distance earlier. It needs no sentence breaks.

/** A repeat is noticed when this many characters come again within the window. */
const SAMPLE = 200;
const WINDOW = 16_000;

export class Period {
	#text = "";
	#unsearched = 0;
	/** The length of the block that repeats, or 0. */
	length = 0;
	/** How many characters have followed the block's first copy. */
	copied = 0;

	read(more: string): void {
		this.#text = (this.#text.length > 2 * WINDOW ? this.latest(WINDOW) : this.#text) + more;
		if (this.length > 0 && this.#text.endsWith(more, this.#text.length - this.length)) {
			this.copied += more.length;
			return;
		}
		[this.length, this.copied] = [0, 0];
		this.#unsearched += more.length;
		if (this.#unsearched >= SAMPLE) this.#search();
	}

	#search(): void {
		this.#unsearched = 0;
		const [text, sample] = [this.latest(WINDOW), this.latest(SAMPLE)];
		const sampleStart = text.length - SAMPLE;
		// Searching forwards is much the faster, and mostly shows that there is nothing to find.
		if (text.indexOf(sample) === sampleStart) return;
		this.length = sampleStart - text.lastIndexOf(sample, sampleStart - 1);
		let onset = sampleStart;
		while (text[onset - 1] === text[onset - 1 - this.length]) onset--;
		this.copied = text.length - onset;
	}

	latest(length: number): string {
		return this.#text.slice(-length);
	}
}
