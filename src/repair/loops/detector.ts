import { Period } from "./period.ts";
import { SentenceReader } from "./sentence.ts";
import { Staleness } from "./staleness.ts";

/** Text without a break is judged in pieces of this length, which bounds the work one character can cause. */
const LONGEST_SENTENCE = 2000;
const FENCE = /^\s*(?:```+|~~~+)[\w+#-]*\s*$|^[^`]+```\w+$/;
const LIST_NUMBER = /^\s{0,8}\d{1,4}\.$/;
const CODE_LINE =
	/[;{}]$|^\s*(?:<\/?[a-z]|\/\/|#include|import |def |class |return |const |let \w+ =)|^(?: {2}|\t)\s*[^-*\d\s]/;

const [NEWLINE, SPACE] = [10, 32];
const endsSentence = (code: number) => code === 46 || code === 63 || code === 33; // . ? !
const endsChineseSentence = (code: number) => code === 0x3002 || code === 0xff1f || code === 0xff01; // 。？！

/**
 * Watches one stream of reasoning for a loop. The cost of a character is constant, memory is fixed, and the verdict
 * doesn't depend on how the text is split into chunks.
 */
export class LoopDetector {
	readonly #period = new Period();
	readonly #staleness = new Staleness();
	readonly #reader = new SentenceReader();
	#unfinished = "";
	#previous = 0;
	#position = 0;
	#inFence = false;
	#peak = 0;

	/** Once the reasoning is a loop, returns the offset at which it stopped making progress. */
	push(chunk: string): number | undefined {
		let start = 0;
		for (let i = 0; i < chunk.length; i++) {
			const code = chunk.charCodeAt(i);
			this.#period.push(code);
			this.#position++;
			const ends =
				code === NEWLINE ||
				(code === SPACE && endsSentence(this.#previous)) ||
				endsChineseSentence(code) ||
				this.#unfinished.length + i - start >= LONGEST_SENTENCE;
			this.#previous = code;
			const sentence = ends ? this.#unfinished + chunk.slice(start, i) : undefined;
			if (sentence !== undefined && !(code === SPACE && LIST_NUMBER.test(sentence))) {
				this.#judge(sentence);
				this.#unfinished = "";
				start = i + 1;
			} else if (this.#position % 64 !== 0) continue;
			this.#peak = Math.max(this.#peak, this.#period.pressure, this.#staleness.pressure);
			if (this.#peak >= 1) return (this.#staleness.pressure >= 1 ? this.#staleness : this.#period).onset;
		}
		this.#unfinished += chunk.slice(start);
		return undefined;
	}

	/** How close the reasoning has come to a cut, which happens at 1. */
	get peak(): number {
		return this.#peak;
	}

	#judge(text: string): void {
		if (FENCE.test(text)) {
			this.#inFence = !this.#inFence;
			return;
		}
		const sentence = this.#reader.read(text.trim(), this.#position);
		if (!sentence) return;
		// A fence that is never closed must not hide the dithering after it.
		const isCode = (this.#inFence && sentence.mood === "plain") || CODE_LINE.test(text);
		this.#staleness.add(sentence, isCode, this.#position);
	}
}
