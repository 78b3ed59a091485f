import { mix, Recent } from "./recent.ts";

/** How a sentence compares with the reasoning shortly before it. */
export interface Sentence {
	/** Its length, with a Chinese character counted as two. */
	size: number;
	/** `doubt` reopens the question ("Alternatively, maybe…"); `intent` announces a step ("Let me…"). */
	mood: "doubt" | "intent" | "plain";
	/** How often these very words and numbers came before. */
	repeats: number;
	/** How often it came before at the end of the same few sentences. */
	repeatsInOrder: number;
	hasNumbers: boolean;
	/** The share of its pairs of neighbouring words that came before. */
	stalePairs: number;
	/** The same for runs of three words. */
	staleTriples: number;
	wordCount: number;
	/** It differs from the last sentence of its form only in one number, which has gone up a little. */
	countsUp: boolean;
	/** It has the form of a sentence just before it, with other names or numbers: a row in a list. */
	isRow: boolean;
}

const HORIZON = 12_000;
const REMEMBERED_COUNTERS = 256;
const LARGEST_STEP = 30;
/** Items this short, such as the moves in a route, are rows even when they are identical. */
const BARE_ITEM = 2;

const DOUBT =
	/^\W{0,4}(?:(?:but|or|so|no|ok|okay)\W+)?(?:alternatively|maybe|perhaps|wait|hmm+|actually|unless|what if|hold on)\b|^(?:但是?|不过)?(?:或者|或许|也许|可能|等等|等一下|不对|难道|又或|另一种可能|嗯)/i;
const INTENT =
	/\b(?:let me|let['’]s|i(?:['’]ll| will| need to| should| must|['’]m going to| am going to)|time to)\b|让我|我来|我先|我再|我需要|我应该|我要|我得|现在就|马上/i;
const WORD = /[\u3040-\u9fff]|\d+|[^\s!-@[-`{-~\u3000-\u9fff\uff00-\uffef]+/g;

function hashOf(word: string): number {
	let hash = 1;
	for (let i = 0; i < word.length; i++) hash = mix(hash, word.charCodeAt(i) | 32);
	return hash;
}

function slide(window: number[], newest: number): void {
	window.shift();
	window.push(newest);
}

function isOneStepOn(before: number[], now: number[]): boolean {
	let counter: number | undefined;
	for (const [index, value] of now.entries()) {
		const step = value - (before[index] ?? value);
		if (step === 0) continue;
		if (step < 0 || step > LARGEST_STEP || (counter ?? value) !== value) return false;
		counter = value;
	}
	return counter !== undefined;
}

/** Describes each sentence against those it was given before, in fixed memory. */
export class SentenceReader {
	readonly #sentences = new Recent(HORIZON);
	readonly #phrases = new Recent(HORIZON);
	readonly #lastOfForm = new Map<number, { wording: number; numbers: number[] }>();
	readonly #lastForms = [0, 0];
	readonly #lastSentences = [0, 0, 0, 0, 0, 0];

	/** Undefined for a sentence without words or numbers. */
	read(text: string, position: number): Sentence | undefined {
		const words = text.match(WORD);
		if (!words) return undefined;
		const numbers: number[] = [];
		let [exact, wording, form, previous, previousPair, pairs, triples, size] = [0, 0, 0, 1, 2, 0, 0, text.length];
		for (const word of words) {
			const first = word.charCodeAt(0);
			const isNumber = first <= 57;
			const isName = first <= 90;
			const hash = hashOf(word);
			const pair = mix(mix(3, previous), hash);
			if (isNumber) numbers.push(Number(word));
			if (first >= 0x3040) size++;
			if (this.#phrases.see(pair, position) > 0) pairs++;
			if (this.#phrases.see(mix(previousPair, hash), position) > 0) triples++;
			exact = mix(exact, hash);
			wording = mix(wording, isNumber ? 1 : hash);
			form = mix(form, isName ? 1 : hash);
			previous = hash;
			previousPair = pair;
		}
		const isRow =
			this.#lastForms.includes(form) && (words.length <= BARE_ITEM || !this.#lastSentences.slice(-2).includes(exact));
		slide(this.#lastForms, form);
		slide(this.#lastSentences, exact);
		const opening = text.slice(0, 40);
		return {
			size,
			mood: DOUBT.test(opening) ? "doubt" : INTENT.test(opening) ? "intent" : "plain",
			repeats: this.#sentences.see(exact, position),
			repeatsInOrder: this.#sentences.see(this.#lastSentences.reduce(mix, 1), position),
			hasNumbers: numbers.length > 0,
			stalePairs: pairs / words.length,
			staleTriples: triples / words.length,
			wordCount: words.length - numbers.length,
			countsUp: this.#countsUp(form, wording, numbers),
			isRow,
		};
	}

	#countsUp(form: number, wording: number, numbers: number[]): boolean {
		if (numbers.length === 0) return false;
		const before = this.#lastOfForm.get(form);
		if (this.#lastOfForm.size >= REMEMBERED_COUNTERS) this.#lastOfForm.clear();
		this.#lastOfForm.set(form, { wording, numbers });
		return before?.wording === wording && isOneStepOn(before.numbers, numbers);
	}
}
