// Remembers the short phrases of a text, to tell how much of a sentence has been said before.

/** A phrase is forgotten when it goes unseen for this many characters. */
const HORIZON = 12_000;

interface Sighting {
	times: number;
	/** The position of the last one. */
	at: number;
}

/** `times` and `at` are the least among the phrases, so `times` is 0 if any of them is new. */
export interface Familiarity extends Sighting {
	/** The share of the phrases that are not new. */
	share: number;
}

export class Phrases {
	readonly #seen = new Map<string, Sighting>();
	readonly #length: number;

	/** A phrase is `length` words in a row, or the whole of a shorter sentence. */
	constructor(length: number) {
		this.#length = length;
	}

	/** Records a sentence that ends at `position`, and tells how familiar it was. */
	see(words: string[], position: number): Familiarity {
		const before = Array.from({ length: Math.max(1, words.length + 1 - this.#length) }, (_, start) => {
			const phrase = words.slice(start, start + this.#length).join(" ");
			const last = this.#seen.get(phrase);
			const sighting = last && position - last.at <= HORIZON ? last : { times: 0, at: 0 };
			this.#seen.set(phrase, { times: sighting.times + 1, at: position });
			return sighting;
		});
		return {
			times: Math.min(...before.map(({ times }) => times)),
			at: Math.min(...before.map(({ at }) => at)),
			share: before.filter(({ times }) => times > 0).length / before.length,
		};
	}
}
