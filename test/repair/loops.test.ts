import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { asksForRepetition } from "../../src/repair/loops/asked.ts";
import { LoopDetector } from "../../src/repair/loops/detector.ts";
import { HEALTHY_TEXTS } from "./healthy-texts.ts";
import { LOOPING_TEXTS } from "./looping-texts.ts";
import { freshProse, HEALTHY, LOOPS } from "./traces.ts";

const LEAD = `${freshProse(3000, 9)}\n\n`;

function watch(text, chunkSize = 7, channel = "reasoning") {
	const detector = new LoopDetector(channel);
	for (let at = 0; at < text.length; at += chunkSize) {
		const onset = detector.push(text.slice(at, at + chunkSize));
		if (onset !== undefined) return { cut: at + chunkSize, onset, peak: detector.peak };
	}
	return { peak: detector.peak };
}

test.each(Object.entries(LOOPS))("cuts %s", (_name, [loop, within]) => {
	const { cut, onset } = watch(LEAD + loop);
	expect(cut - LEAD.length).toBeLessThanOrEqual(within);
	expect(onset).toBeGreaterThanOrEqual(LEAD.length - 2);
	expect(onset).toBeLessThan(cut);
});

test.each(Object.entries(HEALTHY))("keeps well clear of cutting %s", (_name, text) => {
	expect(watch(LEAD + text).peak).toBeLessThan(0.7);
});

/** Real work can look like these for a while, so they may run to this many characters. */
const SLOW_TO_TELL = {
	"a timeout that grows": 12_000,
	"a wordy ledger": 9000,
	"a pool of words with no full stop": 11_000,
	"line numbers in a paragraph": 7000,
};

// After the long lead, the text is only skimmed when the repetition begins.
describe.each([
	["reasoning", 600],
	["reasoning", 30_000],
	["answer", 600],
	["answer", 30_000],
])("in the %s, after %i characters", (channel, length) => {
	const lead = `${freshProse(length, 9)}\n\n`;

	test.each(Object.entries(LOOPING_TEXTS))("cuts %s", (name, loop) => {
		const { cut, onset } = watch(lead + loop, 256, channel);
		expect(cut - lead.length).toBeLessThanOrEqual(SLOW_TO_TELL[name] ?? 4000);
		expect(onset).toBeGreaterThanOrEqual(lead.length - 4);
	});

	test.each(Object.entries({ ...HEALTHY, ...HEALTHY_TEXTS }))("leaves %s", (_name, text) => {
		expect(watch(lead + text, 256, channel).peak).toBeLessThan(0.8);
	});
});

test("a loop inside a fence is cut in the end", () => {
	expect(watch(`\`\`\`\n${"import os\n".repeat(20_000)}`, 256, "answer").cut).toBeLessThan(101_000);
});

test("the verdict doesn't depend on the size of the chunks", async () => {
	const texts = Object.values(LOOPS).flatMap(([loop]) => [LEAD + loop, freshProse(15_000) + loop]);
	const property = fc.property(fc.constantFrom(...texts), fc.integer({ min: 2, max: 5000 }), (text, size) => {
		expect(watch(text, size).onset).toBe(watch(text, 1).onset);
	});
	await fc.assert(property, { seed: 20260, numRuns: 40 });
});

test.each([
	["Repeat the word yes until I stop you.", true],
	["Could you repeat that line for me?", true],
	["Write 'sorry' two hundred times.", true],
	["Give me a plan for 52 weeks.", true],
	["Make a dozen placeholder cards.", true],
	["把这句话抄五十遍", true],
	["Give me the 10 steps of a release.", false],
	["Why does the job repeat every night?", false],
	["The test fails over and over. Fix it.", false],
	["Don't repeat yourself.", false],
	["列出12个常见错误", false],
])("%j asks for repetition: %s", (prompt, asks) => {
	expect(asksForRepetition(prompt)).toBe(asks);
});
