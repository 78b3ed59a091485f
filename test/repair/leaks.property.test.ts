import * as fc from "fast-check";
import { expect, test } from "vitest";
import { GRAMMARS } from "./grammars.ts";
import { hostileTexts } from "./hostile.ts";
import { recover } from "./replies.ts";

const SEEDED = { seed: 20260, numRuns: 400 };

const AWKWARD = [
	"\n",
	" ",
	"<",
	">",
	'"',
	"\\",
	"{",
	"}",
	"`",
	"```",
	"&amp;",
	"｜",
	"中文",
	"</p>",
	"<path>",
	"</invoke>",
];
const text = fc
	.array(fc.oneof(fc.string({ unit: "grapheme", maxLength: 5 }), fc.constantFrom(...AWKWARD)))
	.map((parts) => parts.join(""));
const record = (fields, requiredKeys) => fc.record(fields, { requiredKeys, noNullPrototype: true });
const callTo = (name, args) => args.map((values) => ({ name, arguments: values }));
const call = fc.oneof(
	callTo("bash", record({ command: text, timeout: fc.integer({ min: 1, max: 99 }) }, ["command"])),
	callTo("write", record({ path: text, content: text })),
	callTo("edit", record({ path: text, edits: fc.array(record({ oldText: text, newText: text }), { minLength: 1 }) })),
);
const calls = fc.uniqueArray(call, { minLength: 1, maxLength: 3, selector: (made) => JSON.stringify(made) });
const grammar = fc.constantFrom(...Object.keys(GRAMMARS));

test("any call in any grammar parses back exactly", async () => {
	const property = fc.property(calls, grammar, fc.constantFrom("text", "thinking"), (made, name, place) => {
		expect(recover({ [place]: GRAMMARS[name](...made) })).toEqual({ calls: made, text: "", thinking: "" });
	});
	await fc.assert(property, SEEDED);
});

test("no call runs from a fence, whatever its values hold", async () => {
	const property = fc.property(calls, grammar, (made, name) => {
		expect(recover({ text: `\`\`\`\n${GRAMMARS[name](...made)}\n\`\`\`` }).calls).toEqual([]);
	});
	await fc.assert(property, SEEDED);
});

test("no mixture of broken markup makes the scanner throw", async () => {
	const fragment = fc
		.tuple(call, grammar, fc.nat(200), fc.nat(200))
		.map(([made, name, start, length]) => GRAMMARS[name](made).slice(start, start + length));
	const property = fc.property(fc.array(fc.oneof(fragment, text)), (parts) => {
		expect(() => recover({ text: parts.join(""), thinking: parts.join("\n") })).not.toThrow();
	});
	await fc.assert(property, SEEDED);
});

// At this length a scan that is quadratic in any of these would not end. bench/repair.ts measures the growth.
test("hostile texts of a million characters are scanned", () => {
	for (const hostile of hostileTexts(1_000_000)) expect(() => recover({ text: hostile })).not.toThrow();
});
