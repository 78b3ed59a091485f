import * as fc from "fast-check";
import { expect, test } from "vitest";
import { LoopDetector } from "../../src/repair/loops/detector.ts";
import { freshProse, HEALTHY, LOOPS } from "./traces.ts";

const LEAD = `${freshProse(3000, 9)}\n\n`;

function watch(text, chunkSize = 7) {
	const detector = new LoopDetector();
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

test("the verdict doesn't depend on the size of the chunks", async () => {
	const texts = Object.values(LOOPS).map(([loop]) => LEAD + loop);
	const property = fc.property(fc.constantFrom(...texts), fc.integer({ min: 2, max: 5000 }), (text, size) => {
		expect(watch(text, size).onset).toBe(watch(text, 1).onset);
	});
	await fc.assert(property, { seed: 20260, numRuns: 40 });
});
