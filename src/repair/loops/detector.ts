// Decides whether one stream of reasoning, or one answer, has become a loop.
//
// Two measures can say so: an exact repeat (`period.ts`) and a run of sentences that say nothing
// new (`staleness.ts`). They read a long stream only where `skim.ts` suspects a loop. The cost of a
// character is constant, and the verdict does not depend on how the text is split into chunks.
import { Layout, type TextKind } from "./layout.ts";
import { Period } from "./period.ts";
import { SentenceReader } from "./sentence.ts";
import { Skim } from "./skim.ts";
import { Staleness } from "./staleness.ts";

export type Channel = "reasoning" | "answer";

/** An answer is what the user reads, so it gets more room before a cut. */
const STALENESS_LIMITS = { reasoning: 2200, answer: 2600 };
/** Long lists in which only numbers change, such as schedules, are common in answers. */
const ENTRY_SHARES = { reasoning: 1, answer: 0.2 };

/** How many characters may be copies of a block of this length. A block may be drafted twice. */
function copyLimit(channel: Channel, kind: TextKind, length: number): number {
	if (kind === "data") return 100_000;
	if (kind === "code") return Math.max(3300, 20 * length);
	return channel === "reasoning" ? length + 1200 : Math.max(3300 - length, 2 * length);
}

/** The text is taken in parts of this length, whatever the chunks are. */
const STRETCH = 128;
/** When skimming finds signs of a loop, the close reading starts this far back. */
const CATCH_UP = 6000;
/** If the model was given this many of its latest characters, it is copying them out. */
const QUOTATION = 300;
/** Text without a break is judged in pieces of this length. */
const LONGEST_SENTENCE = 400;
/** A sentence or line with its ending. The number of a list item is not a sentence. */
const SENTENCE = new RegExp(
	`(?: {0,8}\\d{1,4}\\. )?(?:[^\\n。？！]{0,${LONGEST_SENTENCE}}?(?:[\\n。？！]|[.?!] )|[^]{${LONGEST_SENTENCE + 20}})`,
	"y",
);

export class LoopDetector {
	readonly #period = new Period();
	readonly #staleness: Staleness;
	readonly #reader = new SentenceReader();
	readonly #layout = new Layout();
	readonly #channel: Channel;
	readonly #isQuoted: (text: string) => boolean;
	readonly #skim = new Skim();
	#unskimmed = "";
	/** Skimmed, but not read closely. */
	#unread = "";
	/** The end of what has been read. */
	#latest = "";
	#position = 0;
	/** The kind of the block that is repeating, once it matters. */
	#repeatKind: TextKind | undefined;
	/** How close the text has come to a cut, which happens at 1. */
	peak = 0;

	/** `isQuoted` tells whether the model was given a text, and may be copying it out. */
	constructor(channel: Channel, isQuoted: (text: string) => boolean = () => false) {
		this.#channel = channel;
		this.#staleness = new Staleness(ENTRY_SHARES[channel]);
		this.#isQuoted = isQuoted;
	}

	/** Once the text is a loop, returns the offset at which it stopped making progress. */
	push(chunk: string): number | undefined {
		this.#unskimmed += chunk;
		while (this.#unskimmed.length >= STRETCH) {
			const stretch = this.#unskimmed.slice(0, STRETCH);
			this.#unskimmed = this.#unskimmed.slice(STRETCH);
			this.#unread += stretch;
			const isSuspicious = this.#skim.needsReading(stretch) || this.#staleness.total > 0;
			const onset = isSuspicious ? this.#catchUp() : undefined;
			if (onset !== undefined) return onset;
		}
		return undefined;
	}

	/** Reads what has been skimmed, or only its end if that is a lot. */
	#catchUp(): number | undefined {
		const skipped = Math.max(0, this.#unread.length - CATCH_UP);
		const text = this.#unread.slice(skipped);
		if (skipped > 0) this.#layout.skip(this.#unread.slice(0, skipped));
		this.#position += skipped;
		let start = 0;
		for (SENTENCE.lastIndex = 0; SENTENCE.test(text); start = SENTENCE.lastIndex) {
			const onset = this.#readSentence(text.slice(start, SENTENCE.lastIndex));
			if (onset !== undefined) return onset;
		}
		this.#unread = text.slice(start);
		return undefined;
	}

	#readSentence(text: string): number | undefined {
		this.#position += text.length;
		this.#period.read(text);
		const kind = this.#layout.read(text, text.endsWith("\n"), this.#position);
		const copying = this.#copying();
		const sentence = this.#reader.read(text.trim(), this.#position);
		if (sentence) {
			// A fence that the reasoning never closes must not hide the dithering after it.
			const dithers = kind === "fenced" && this.#channel === "reasoning" && sentence.mood !== "plain";
			const isProse = (kind === "prose" || dithers) && (this.#repeatKind ?? "prose") === "prose";
			this.#staleness.add(sentence, isProse, this.#position);
		}
		const limit = STALENESS_LIMITS[this.#channel];
		this.#latest = (this.#latest + text).slice(-QUOTATION);
		if (this.#staleness.total >= limit && this.#isQuoted(this.#latest.trim())) this.#staleness.total = 0;
		this.peak = Math.max(this.peak, copying, this.#staleness.total / limit);
		if (this.peak < 1) return undefined;
		// An exact repeat shows best where the first copy ends.
		return copying > 0 ? this.#position - this.#period.sinceFirstCopy : this.#staleness.onset;
	}

	/** The share of its limit that an exact repeat has used. */
	#copying(): number {
		const { length, copied } = this.#period;
		// Longer than any sentence, so that a new repeat never inherits the kind of the one before.
		if (copied < length + LONGEST_SENTENCE + 50) {
			this.#repeatKind = undefined;
			return 0;
		}
		if (!this.#repeatKind) {
			const { block } = this.#period;
			const isQuoted = this.#isQuoted(block.repeat(Math.max(2, QUOTATION / length)));
			this.#repeatKind = isQuoted ? "data" : this.#layout.kindOfRepeat(block, this.#position);
		}
		return copied / copyLimit(this.#channel, this.#repeatKind, length);
	}
}
