// Describes each sentence of a text by how much of it was said shortly before.

export interface Sentence {
	/** Its length, with a Chinese character counted as two. */
	size: number;
	/** Its words without the numbers, with a Chinese character counted as half a word. */
	wordCount: number;
	/** `doubt` reopens the question ("Or maybe…"); `intent` announces a step ("Let me…"). */
	mood: "doubt" | "intent" | "plain";
	/** How often these very words and numbers came before. */
	repeats: number;
	/** How often these words came before, with any numbers. */
	variants: number;
	/** How often it came before at the end of the same few sentences. */
	repeatsInOrder: number;
	numberCount: number;
	/** The share of its word pairs that earlier doubts and announcements had. 0 if it is plain. */
	stalePairs: number;
	/** The same for runs of three words, with any numbers. */
	staleTriples: number;
	/** It differs from its last variant only in one number, which counts rounds. */
	countsUp: boolean;
	/** Its words came before, and say that nothing has come of them: "still", "cannot". */
	isStuck: boolean;
	/** It has numbers of its own and says nothing of what the model does: an entry in a schedule. */
	isEntry: boolean;
	/** It is new, and about something that is named like a function or a file. */
	hasNewName: boolean;
	/** It has the form of a sentence just before it, with other names or numbers: a row in a list. */
	isRow: boolean;
}

/** A sentence is forgotten when it goes unseen for this many characters. */
const HORIZON = 12_000;
const SLOTS = 1 << 13;
const REMEMBERED_COUNTERS = 256;
const LARGEST_STEP = 30;
/** Items of this few words, such as the moves in a route, are rows even when they are identical. */
const BARE_ITEM = 2;

/** A number that is assigned or used as an index belongs to a trace of some code. */
const COMPUTES = /= ?\d|\[\d/;
const NAME = /[a-z](?:[A-Z]|_\w|\/[a-z]|\.[a-z]{2})|`\w/;
const STUCK =
	/\b(?:still|again|once more|either|no luck|not sure|without|can(?:no|['’])t|impossible)\b|无法|还是|仍|依然|再|又|也不/i;
const LIST_NUMBER = /^\d+[.)、]/;
const NARRATES = /\b(?:I|[Ww]e|[Nn]ow)\b|(?:^|: )\W*[A-Za-z]{3,}ing\b|我|正在|检查/;
const DOUBT =
	/^\W{0,4}(?:(?:but|or|so|no|ok|okay)\W+)?(?:alternatively|maybe|perhaps|wait|hmm+|actually|unless|what if|hold on|(?:(?:again|still|however), )?without|another (?:possibility|thought|idea|angle))\b|^(?:但是?|不过)?(?:或者|或许|也许|可能|等等|等一下|不对|难道|又或|另一种可能|嗯)/i;
const INTENT =
	/\b(?:let me|let['’]s|i(?:['’]ll| will| need to| should| must|['’]m going to| am going to)|time to)\b|让我|我来|我先|我再|我需要|我应该|我要|我得|现在就|马上/i;

/** A word is a number, a name such as `step_2`, or one Chinese or Japanese character. */
const [BREAK, DIGIT, LETTER, IDEOGRAPH] = [0, 1, 2, 3];
const UNDERSCORE = 95;

function kindOf(code: number): number {
	if (code < 0x80) return (code | 32) >= 97 && (code | 32) <= 122 ? LETTER : code >= 48 && code <= 57 ? DIGIT : BREAK;
	if (code >= 0x3000 && code <= 0x9fff) return code >= 0x3040 ? IDEOGRAPH : BREAK;
	return code === 0xa0 || (code >= 0x2000 && code <= 0x200a) || (code >= 0xff00 && code <= 0xffef) ? BREAK : LETTER;
}

/** Folds one value into a 32-bit hash. */
function mix(hash: number, value: number): number {
	const product = Math.imul(hash ^ value, 0x9e3779b1);
	return product ^ (product >>> 15);
}

/** Counts sightings of hashes in fixed memory. A collision only ever makes text look newer. */
class Sightings {
	readonly #slots = new Int32Array(SLOTS * 3);

	/** Records a sighting at `position`, and returns how many came before it. */
	see(hash: number, position: number): number {
		const slots = this.#slots;
		const at = (hash & (SLOTS - 1)) * 3;
		const isRemembered = slots[at] === hash && position - (slots[at + 1] ?? 0) <= HORIZON;
		const before = isRemembered ? (slots[at + 2] ?? 0) : 0;
		slots[at] = hash;
		slots[at + 1] = position;
		slots[at + 2] = before + 1;
		return before;
	}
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

export class SentenceReader {
	readonly #sentences = new Sightings();
	readonly #phrases = new Sightings();
	readonly #lastOfForm = new Map<number, { wording: number; numbers: number[] }>();
	readonly #lastForms = [0, 0];
	readonly #lastSentences = [0, 0, 0, 0, 0, 0];
	#lastNumbers: number[] = [];

	/** Undefined for a sentence without words or numbers. */
	read(text: string, position: number): Sentence | undefined {
		const opening = text.slice(0, 40);
		const mood = DOUBT.test(opening) ? "doubt" : INTENT.test(opening) ? "intent" : "plain";
		const numbers: number[] = [];
		// Three hashes: of all of it, of its words without numbers, and of those without capitals too.
		let [exact, wording, form] = [0, 4, 0];
		let [previous, previousWord, previousPair] = [1, 1, 2];
		let [pairs, triples, words, ideographs] = [0, 0, 0, 0];
		for (let end = 0; end < text.length; ) {
			const start = end++;
			const first = text.charCodeAt(start);
			const kind = kindOf(first);
			if (kind === BREAK) continue;
			let hash = mix(1, first | 32);
			for (; kind !== IDEOGRAPH && end < text.length; end++) {
				const code = text.charCodeAt(end);
				const next = kindOf(code);
				if (next !== kind && next !== DIGIT && code !== UNDERSCORE) break;
				hash = mix(hash, code | 32);
			}
			words++;
			if (kind === DIGIT) numbers.push(Number(text.slice(start, end)));
			if (kind === IDEOGRAPH) ideographs++;
			exact = mix(exact, hash);
			const word = kind === DIGIT ? 1 : hash;
			wording = mix(wording, word);
			form = mix(form, first <= 90 ? 1 : hash);
			if (mood === "plain") continue;
			if (this.#phrases.see(mix(mix(3, previous), hash), position) > 0) pairs++;
			if (this.#phrases.see(mix(previousPair, word), position) > 0) triples++;
			previousPair = mix(previousWord, word);
			previousWord = mix(5, word);
			previous = hash;
		}
		if (words === 0) return undefined;
		const isRow = this.#lastForms.includes(form) && (words <= BARE_ITEM || !this.#lastSentences.includes(exact, -2));
		slide(this.#lastForms, form);
		slide(this.#lastSentences, exact);
		const variants = this.#sentences.see(wording, position);
		const hasOwnNumbers = numbers.length > (LIST_NUMBER.test(text) ? 1 : 0);
		const isEntry = hasOwnNumbers && mood === "plain" && !NARRATES.test(text) && !STUCK.test(text);
		return {
			size: text.length + ideographs,
			wordCount: words - numbers.length - ideographs / 2,
			mood,
			repeats: this.#sentences.see(exact, position),
			variants,
			repeatsInOrder: this.#sentences.see(this.#lastSentences.reduce(mix, 1), position),
			numberCount: numbers.length,
			stalePairs: pairs / words,
			staleTriples: triples / words,
			countsUp: this.#countsUp(form, wording, numbers, mood, isEntry) && (mood !== "plain" || !COMPUTES.test(text)),
			isStuck: variants > 0 && STUCK.test(text),
			isEntry,
			hasNewName: variants === 0 && mood !== "plain" && NAME.test(text),
			isRow,
		};
	}

	#countsUp(form: number, wording: number, numbers: number[], mood: Sentence["mood"], isEntry: boolean): boolean {
		if (numbers.length === 0) return false;
		const before = this.#lastOfForm.get(form);
		if (this.#lastOfForm.size >= REMEMBERED_COUNTERS) this.#lastOfForm.clear();
		this.#lastOfForm.set(form, { wording, numbers });
		const latest = this.#lastNumbers;
		this.#lastNumbers = numbers;
		if (before?.wording !== wording) return false;
		const counter = counterIn(before.numbers, numbers);
		if (counter === undefined) return false;
		if (mood !== "plain") return true;
		// A number that is used again names an item: "Week 3: read chapter 3".
		if (isEntry && numbers.indexOf(counter) !== numbers.lastIndexOf(counter)) return false;
		// Rounds are counted one by one. Numbers that skip are findings, such as a linter's lines.
		return before.numbers.includes(counter - 1) || latest.includes(counter - 1);
	}
}
