// Finds text that is an exact copy of itself a fixed distance earlier. It needs no sentence breaks.

const RING = 1 << 14;

export class Period {
	readonly #ring = new Uint16Array(RING);
	readonly #lastSeenAt = new Int32Array(RING);
	#position = 0;
	#hash = 0;
	/** The length of the block that repeats. */
	length = 0;
	/** How many characters in a row have matched the block before. */
	copied = 0;

	read(text: string): void {
		const [ring, lastSeenAt] = [this.#ring, this.#lastSeenAt];
		let { length, copied } = this;
		let position = this.#position;
		let hash = this.#hash;
		for (let at = 0; at < text.length; at++) {
			const code = text.charCodeAt(at);
			position++;
			// Each shift pushes one character out, so this is a hash of the last 32.
			hash = ((hash << 1) + Math.imul(code, 0x9e3779b1)) | 0;
			const slot = Math.imul(hash, 0x85ebca6b) >>> 18;
			if (length > 0 && ring[(position - length) & (RING - 1)] === code) copied++;
			else {
				const distance = position - (lastSeenAt[slot] ?? 0);
				length = distance < RING ? distance : 0;
				copied = 0;
			}
			lastSeenAt[slot] = position;
			ring[position & (RING - 1)] = code;
		}
		this.length = length;
		this.copied = copied;
		this.#position = position;
		this.#hash = hash;
	}

	/** The latest copy. It may begin anywhere in the block. */
	get block(): string {
		const first = this.#position - this.length + 1;
		return String.fromCharCode(...Array.from({ length: this.length }, (_, at) => this.#codeAt(first + at)));
	}

	/** The characters after the first copy. `copied` starts some way into the second one. */
	get sinceFirstCopy(): number {
		const oldest = Math.max(0, this.#position - RING) + this.length;
		let onset = this.#position - this.copied;
		while (onset > oldest && this.#codeAt(onset) === this.#codeAt(onset - this.length)) onset--;
		return this.#position - onset;
	}

	#codeAt(position: number): number {
		return this.#ring[position & (RING - 1)] ?? 0;
	}
}
