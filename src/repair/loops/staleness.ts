import type { Sentence } from "./sentence.ts";

/** Reasoning is a loop once its running staleness, roughly in characters, reaches this. */
const LIMIT = 2200;

/** New text pays off this many times its size. */
const PROGRESS = 1.5;
/** Doubt or an announcement that was made before weighs this many times its size. */
const SAID_AGAIN = 1.5;
/** However short, such a line weighs this much among others like it, so that a pool of them is cut early. */
const DITHER = 130;
/** Fewer old sentences than this between new ones are the refrain of a checklist. */
const REFRAIN = 3;
/** Doubt is going round in circles when more than this share of its phrasing is old. */
const OLD_DOUBT = 0.5;
/** A sentence with numbers that is shorter than this is a step in a calculation. */
const STEP = 50;
/** Fewer words than this around a counter are a label, as in "Line 12: ok". */
const LABEL = 5;

/** An answer may be drafted twice or even three times. */
const copyWeight = (repeats: number) => Math.min(1, (repeats - 1) / 3);

/** What one sentence adds to the staleness. Progress is negative, and restating something once is free. */
function weightOf(sentence: Sentence, isCode: boolean, isRefrain: boolean): number {
	const { size, mood, repeats, repeatsInOrder, isRow } = sentence;
	if (isCode) return repeats > 0 ? 0 : -size * PROGRESS;
	if (mood !== "plain" && (repeats > 0 || sentence.stalePairs === 1)) {
		if (!isRefrain) return Math.max(size * SAID_AGAIN, DITHER);
		return size >= STEP ? size * SAID_AGAIN : 0;
	}
	if (sentence.countsUp) return mood !== "plain" || sentence.wordCount >= LABEL ? size : 0;
	if (mood === "doubt") return size * (sentence.staleTriples - OLD_DOUBT) * 2 * SAID_AGAIN;
	if (repeats === 0) return -size * PROGRESS;
	if (!sentence.hasNumbers || size >= STEP) return isRow ? 0 : size * copyWeight(repeats);
	// A search tries the same few steps in new orders.
	if (repeatsInOrder === 0) return -size;
	return repeatsInOrder > 1 && !isRow ? size : 0;
}

/** A running total that old sentences raise and new ones pay off. */
export class Staleness {
	#total = 0;
	#oldInARow = 0;
	#onset = 0;

	add(sentence: Sentence, isCode: boolean, position: number): void {
		const weight = weightOf(sentence, isCode, this.#oldInARow < REFRAIN);
		// One more way of saying "let me" is hardly progress, and only shortens the run.
		const isAnnouncement = sentence.mood === "intent" && sentence.size < STEP;
		if (weight >= 0) this.#oldInARow++;
		else this.#oldInARow = isAnnouncement ? Math.max(0, Math.min(this.#oldInARow, REFRAIN * 3) - REFRAIN) : 0;
		this.#total = Math.max(0, this.#total + weight);
		if (this.#total === 0) this.#onset = position;
	}

	/** 1 or more means a loop. */
	get pressure(): number {
		return this.#total / LIMIT;
	}

	/** Where the total last stood at zero. */
	get onset(): number {
		return this.#onset;
	}
}
