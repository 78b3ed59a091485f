import { Recent } from "./recent.ts";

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
	/** It differs from the last sentence of its form only in one number, which counts rounds and is no datum. */
	countsUp: boolean;
	/** It has the form of a sentence just before it, with other names or numbers: a row in a list. */
	isRow: boolean;
}

const HORIZON = 12_000;
const REMEMBERED_COUNTERS = 256;
const LARGEST_STEP = 30;
/** Items this short, such as the moves in a route, are rows even when they are identical. */
const BARE_ITEM = 2;

/** A number that is assigned or used as an index belongs to a trace of some code. */
const COMPUTES = /= ?\d|\[\d/;

const DOUBT =
	/^\W{0,4}(?:(?:but|or|so|no|ok|okay)\W+)?(?:alternatively|maybe|perhaps|wait|hmm+|actually|unless|what if|hold on)\b|^(?:但是?|不过)?(?:或者|或许|也许|可能|等等|等一下|不对|难道|又或|另一种可能|嗯)/i;
const INTENT =
	/\b(?:let me|let['’]s|i(?:['’]ll| will| need to| should| must|['’]m going to| am going to)|time to)\b|让我|我来|我先|我再|我需要|我应该|我要|我得|现在就|马上/i;

/** A word is a run of letters, a run of digits, or one Chinese or Japanese character. */
const [BREAK, DIGIT, LETTER, IDEOGRAPH] = [0, 1, 2, 3];

function kindOf(code: number): number {
	if (code < 0x80) return code >= 48 && code <= 57 ? DIGIT : (code | 32) >= 97 && (code | 32) <= 122 ? LETTER : BREAK;
	if (code >= 0x3000 && code <= 0x9fff) return code >= 0x3040 ? IDEOGRAPH : BREAK;
	return code === 0xa0 || (code >= 0x2000 && code <= 0x200a) || (code >= 0xff00 && code <= 0xffef) ? BREAK : LETTER;
}

/** Folds one value into a 32-bit hash. It runs for each character, and Pi's loader makes imports slow. */
function mix(hash: number, value: number): number {
	const product = Math.imul(hash ^ value, 0x9e3779b1);
	return product ^ (product >>> 15);
}

function slide(window: number[], newest: number): void {
	window.shift();
	window.push(newest);
}

/** The one number that has changed, if it has gone up a little. */
function counterIn(before: number[], now: number[]): number | undefined {
	let counter: number | undefined;
	for (const [index, value] of now.entries()) {
		const step = value - (before[index] ?? value);
		if (step === 0) continue;
		if (step < 0 || step > LARGEST_STEP || (counter ?? value) !== value) return undefined;
		counter = value;
	}
	return counter;
}

/** Describes each sentence against those it was given before, in fixed memory. */
export class SentenceReader {
	readonly #sentences = new Recent(HORIZON);
	readonly #phrases = new Recent(HORIZON);
	readonly #lastOfForm = new Map<number, { wording: number; numbers: number[] }>();
	readonly #lastForms = [0, 0];
	readonly #lastSentences = [0, 0, 0, 0, 0, 0];
	#lastNumbers: number[] = [];

	/** Undefined for a sentence without words or numbers. */
	read(text: string, position: number): Sentence | undefined {
		const numbers: number[] = [];
		let [exact, wording, form, previous, previousPair, pairs, triples, size] = [0, 0, 0, 1, 2, 0, 0, text.length];
		let words = 0;
		for (let end = 0; end < text.length; ) {
			const start = end++;
			const first = text.charCodeAt(start);
			const kind = kindOf(first);
			if (kind === BREAK) continue;
			let hash = mix(1, first | 32);
			while (kind !== IDEOGRAPH && end < text.length && kindOf(text.charCodeAt(end)) === kind) {
				hash = mix(hash, text.charCodeAt(end++) | 32);
			}
			words++;
			const isNumber = kind === DIGIT;
			const isName = first <= 90;
			const pair = mix(mix(3, previous), hash);
			if (isNumber) numbers.push(Number(text.slice(start, end)));
			if (first >= 0x3040) size++;
			if (this.#phrases.see(pair, position) > 0) pairs++;
			if (this.#phrases.see(mix(previousPair, hash), position) > 0) triples++;
			exact = mix(exact, hash);
			wording = mix(wording, isNumber ? 1 : hash);
			form = mix(form, isName ? 1 : hash);
			previous = hash;
			previousPair = pair;
		}
		if (words === 0) return undefined;
		const isRow =
			this.#lastForms.includes(form) && (words <= BARE_ITEM || !this.#lastSentences.slice(-2).includes(exact));
		slide(this.#lastForms, form);
		slide(this.#lastSentences, exact);
		const opening = text.slice(0, 40);
		const mood = DOUBT.test(opening) ? "doubt" : INTENT.test(opening) ? "intent" : "plain";
		return {
			size,
			mood,
			repeats: this.#sentences.see(exact, position),
			repeatsInOrder: this.#sentences.see(this.#lastSentences.reduce(mix, 1), position),
			hasNumbers: numbers.length > 0,
			stalePairs: pairs / words,
			staleTriples: triples / words,
			wordCount: words - numbers.length,
			countsUp: this.#countsUp(form, wording, numbers, mood) && (mood !== "plain" || !COMPUTES.test(text)),
			isRow,
		};
	}

	#countsUp(form: number, wording: number, numbers: number[], mood: Sentence["mood"]): boolean {
		if (numbers.length === 0) return false;
		const before = this.#lastOfForm.get(form);
		if (this.#lastOfForm.size >= REMEMBERED_COUNTERS) this.#lastOfForm.clear();
		this.#lastOfForm.set(form, { wording, numbers });
		const latest = this.#lastNumbers;
		this.#lastNumbers = numbers;
		if (before?.wording !== wording) return false;
		const counter = counterIn(before.numbers, numbers);
		if (counter === undefined) return false;
		// Rounds are counted one by one. Statements whose numbers skip are findings, such as a linter's lines.
		return mood !== "plain" || before.numbers.includes(counter - 1) || latest.includes(counter - 1);
	}
}
