import { visibleWidth } from "@earendil-works/pi-tui";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { faultOf } from "../../src/models/fault.ts";
import { briefly, fitLine } from "../../src/models/reasons.ts";

const RUNS = { seed: 1, numRuns: 300 };

test("a line fits whatever the models are called, and keeps its remedy", async () => {
	const model = fc.record({
		provider: fc.constantFrom("acme", "openai-codex"),
		id: fc.stringMatching(/^[a-z/模型-]{1,90}$/),
	});
	await fc.assert(
		fc.property(model, model, (spare, failed) => {
			const cause = briefly({ kind: "failed", model: failed, fault: { kind: "login", detail: "" } }, "");
			const line = fitLine((name) => `${name(spare)} takes over: ${name(failed)} ${cause}`);
			expect([visibleWidth(line) <= 70, line]).toEqual([true, expect.stringContaining(`/login ${failed.provider}`)]);
		}),
		RUNS,
	);
});

test("an error of any status and words is a fault, told without its JSON", async () => {
	await fc.assert(
		fc.property(
			fc.integer({ min: 414, max: 599 }),
			fc.stringMatching(/^[A-Z][a-z]{1,9}( [a-z]{1,5}){0,6}$/),
			(status, message) => {
				const errorMessage = `${status} ${JSON.stringify({ type: "error", error: { code: 7, message } })}`;
				expect(faultOf({ stopReason: "error", errorMessage })).toMatchObject({ status, detail: message });
			},
		),
		RUNS,
	);
});
