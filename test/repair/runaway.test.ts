import * as fc from "fast-check";
import { expect, test } from "vitest";
import { RunawayGuard } from "../../src/repair/runaway.ts";

const SEEDED = { seed: 20260, numRuns: 200 };

function verdictsOn(turns) {
	const guard = new RunawayGuard();
	return turns.map(({ command, output = "", durationMs = 1 }) => {
		const result = { content: [{ type: "text", text: output }], durationMs };
		return guard.record([[{ name: "bash", arguments: { command } }, result]])?.verdict;
	});
}

test("any short cycle gets one note, and is stopped after as long again", async () => {
	const property = fc.property(fc.integer({ min: 1, max: 8 }), fc.nat(20), (length, before) => {
		const work = Array.from({ length: before }, (_, i) => ({ command: `cat new${i}` }));
		const cycle = Array.from({ length: 60 }, (_, i) => ({ command: `cat ${i % length}` }));
		const verdicts = verdictsOn([...work, ...cycle]).slice(before);
		const turnsToNote = Math.max(5, 3 * length);
		expect([verdicts.indexOf("note") + 1, verdicts.lastIndexOf("note") + 1]).toEqual([turnsToNote, turnsToNote]);
		expect(verdicts.indexOf("stop") + 1).toBe(2 * turnsToNote);
	});
	await fc.assert(property, SEEDED);
});

test("work that learns something new every few turns is never told off", async () => {
	const repeats = fc.array(fc.constantFrom("npm test", "git status", "ls"), { maxLength: 3 });
	const property = fc.property(fc.array(repeats), (rounds) => {
		const turns = rounds.flatMap((commands, i) => [
			{ command: "cat log", output: `line ${i}` },
			...commands.map((command) => ({ command })),
		]);
		expect(verdictsOn(turns).filter(Boolean)).toEqual([]);
	});
	await fc.assert(property, SEEDED);
});

test.each([
	["gh run watch 12", 5000, undefined],
	["Start-Sleep -Seconds 5; cat status", 1, undefined],
	["sleep 0; cat status", 1, "stop"],
	["grep -r wait src", 1, "stop"],
	["npm test", 5000, "stop"],
])("%j, taking %i ms each time, ends in %s", (command, durationMs, verdict) => {
	expect(verdictsOn(Array(10).fill({ command, durationMs })).at(-1)).toBe(verdict);
});

test("a comment that counts the attempts does not hide a runaway", () => {
	const turns = Array.from({ length: 10 }, (_, i) => ({ command: `# attempt ${i}\nls` }));
	expect(verdictsOn(turns).at(-1)).toBe("stop");
});
