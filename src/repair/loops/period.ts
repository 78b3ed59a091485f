const RING = 1 << 14;
/** Two places are compared once the 32 characters before them hash alike: each shift pushes one out. */
const hashStep = (hash: number, code: number) => ((hash << 1) + Math.imul(code, 0x9e3779b1)) | 0;

/** A block may be drafted twice, so the text has to run this far into a third copy. */
const INTO_THIRD_COPY = 1200;
/** The rows of a grid of digits or symbols repeat for a reason, and get more room than words. */
const INTO_THIRD_COPY_OF_GRID = 5000;
const SHORTEST_GRID_ROW = 8;

const isLetter = (code: number) => ((code | 32) >= 97 && (code | 32) <= 122) || (code >= 0x3040 && code <= 0x9fff);

/** Follows how long the text has been an exact copy of itself one period earlier. Needs no sentence breaks. */
export class Period {
	readonly #ring = new Uint16Array(RING);
	readonly #lastSeenAt = new Int32Array(RING);
	#position = 0;
	#hash = 0;
	#period = 0;
	#copied = 0;
	#letters = 0;

	push(code: number): void {
		const position = ++this.#position;
		this.#hash = hashStep(this.#hash, code);
		const slot = Math.imul(this.#hash, 0x85ebca6b) >>> 18;
		if (this.#period > 0 && this.#ring[(position - this.#period) & (RING - 1)] === code) {
			this.#copied++;
			if (isLetter(code)) this.#letters++;
		} else {
			const distance = position - (this.#lastSeenAt[slot] ?? 0);
			this.#period = distance < RING ? distance : 0;
			this.#copied = 0;
			this.#letters = 0;
		}
		this.#lastSeenAt[slot] = position;
		this.#ring[position & (RING - 1)] = code;
	}

	/** 1 or more means a loop. */
	get pressure(): number {
		const isGrid = this.#period >= SHORTEST_GRID_ROW && this.#letters * 4 < this.#copied;
		return Math.max(0, this.#copied - this.#period) / (isGrid ? INTO_THIRD_COPY_OF_GRID : INTO_THIRD_COPY);
	}

	/** Where the second copy begins. */
	get onset(): number {
		return this.#position - this.#copied;
	}
}
