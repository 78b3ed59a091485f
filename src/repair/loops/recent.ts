const SLOTS = 1 << 15;

/**
 * Counts sightings of hashes in fixed memory. A hash is forgotten when it goes unseen for `horizon` characters or
 * another takes its slot, so a mistake only ever makes text look newer than it is.
 */
export class Recent {
	readonly #slots = new Int32Array(SLOTS * 3);
	readonly #horizon: number;

	constructor(horizon: number) {
		this.#horizon = horizon;
	}

	/** Records a sighting at `position` and returns how many came before it. */
	see(hash: number, position: number): number {
		const slots = this.#slots;
		const at = (hash & (SLOTS - 1)) * 3;
		const remembered = slots[at] === hash && position - (slots[at + 1] ?? 0) <= this.#horizon;
		const before = remembered ? (slots[at + 2] ?? 0) : 0;
		slots[at] = hash;
		slots[at + 1] = position;
		slots[at + 2] = before + 1;
		return before;
	}
}
