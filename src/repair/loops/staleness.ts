// A running total, roughly in characters, that old sentences raise and new ones pay off.
import type { Sentence } from "./sentence.ts";

/** New text pays off this many times its size. */
const PROGRESS = 1.5;
/** Doubt or an announcement that was made before weighs this many times its size. */
const SAID_AGAIN = 1.5;
/** The least that such a line weighs among others like it, so that short ones are cut early. */
const DITHER = 130;
/** Up to this many old sentences in a row weigh less: a checklist says them of every item. */
const REFRAIN = 3;
/** A checklist may say this much of every item. The next item takes it off the total again. */
const LONGEST_ITEM = 1200;
/** Doubt is going round in circles when more than this share of its phrasing is old. */
const OLD_DOUBT = 0.5;
/** A sentence with numbers that is shorter than this is a step in a calculation. */
const STEP = 50;
/** Fewer words than this around a number are a label, as in "Line 12: ok". */
const LABEL = 5;
/** Terse sentences of one form may add up to this many characters before they count. */
const LONGEST_SERIES = 12_000;

/** A sentence said before with other numbers. Real work of this kind is terse, and it ends. */
function weightOfVariant({ size, mood, variants, wordCount, numberCount, isStuck }: Sentence): number {
	const isGettingNowhere = wordCount >= 7 && isStuck;
	const patience = isGettingNowhere ? 4 : mood === "intent" ? 12 : wordCount >= 16 ? 50 : LONGEST_SERIES / size;
	if (variants >= patience) return size;
	const isCalculation = wordCount < (numberCount > 1 ? LABEL : 2);
	return isCalculation || variants < 20 ? -size * PROGRESS : 0;
}

/** What one sentence adds to the total. Progress is negative, and restating something is free. */
function weightOf(sentence: Sentence, isProse: boolean, isRefrain: boolean): number {
	const { size, mood, repeats, repeatsInOrder, isRow } = sentence;
	if (!isProse) return repeats > 0 ? 0 : -size * PROGRESS;
	if (sentence.hasNewName) return -size * PROGRESS;
	if (mood !== "plain" && (repeats > 0 || sentence.stalePairs === 1)) {
		if (!isRefrain) return Math.max(size * SAID_AGAIN, DITHER);
		return size >= STEP ? size * SAID_AGAIN : 0;
	}
	if (sentence.countsUp) return mood !== "plain" || sentence.wordCount >= LABEL ? size : 0;
	if (mood === "doubt") return size * (sentence.staleTriples - OLD_DOUBT) * 2 * SAID_AGAIN;
	if (repeats === 0) return sentence.variants > 0 ? weightOfVariant(sentence) : -size * PROGRESS;
	// An answer may be drafted twice or even three times.
	if (sentence.numberCount === 0 || size >= STEP) return isRow ? 0 : size * Math.min(1, (repeats - 1) / 3);
	// A search tries the same few steps in new orders.
	if (repeatsInOrder === 0) return -size;
	return repeatsInOrder > 1 && !isRow ? size : 0;
}

export class Staleness {
	total = 0;
	/** Where the total last stood at zero. */
	onset = 0;
	#oldInARow = 0;
	/** What word-for-word repeats have added since the last new sentence. */
	#sinceNew = 0;
	readonly #entryShare: number;

	/** A list entry with new numbers counts for `entryShare` of its weight. */
	constructor(entryShare: number) {
		this.#entryShare = entryShare;
	}

	add(sentence: Sentence, isProse: boolean, position: number): void {
		const { mood, size, variants, repeats, hasNewName } = sentence;
		let weight = weightOf(sentence, isProse, this.#oldInARow < REFRAIN);
		const isNewEntry = sentence.isEntry && repeats === 0 && variants * size < LONGEST_SERIES;
		if (weight > 0 && isNewEntry) weight *= this.#entryShare;
		// One more way of saying "let me" is hardly progress, and only shortens the run.
		const isAnnouncement = mood === "intent" && size < STEP && !hasNewName;
		if (weight >= 0) this.#oldInARow++;
		else this.#oldInARow = isAnnouncement ? Math.max(0, Math.min(this.#oldInARow, REFRAIN * 3) - REFRAIN) : 0;

		if (repeats > 0 && !sentence.isStuck) this.#sinceNew += Math.max(0, weight);
		else if (variants === 0) {
			const isNextItem = weight < 0 || (mood === "doubt" && size < 2 * STEP);
			if (isNextItem && this.#sinceNew <= LONGEST_ITEM) weight -= this.#sinceNew;
			this.#sinceNew = 0;
		}
		this.total = Math.max(0, this.total + weight);
		if (this.total === 0) this.onset = position;
	}
}
