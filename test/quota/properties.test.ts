import * as fc from "fast-check";
import { beforeEach, describe, expect, it } from "vitest";
import type { Reading } from "../../src/quota/reading.ts";
import { readDeepseek } from "../../src/quota/sources/deepseek.ts";
import { readGateway } from "../../src/quota/sources/gateway.ts";
import { readHeaders } from "../../src/quota/sources/headers.ts";
import { readOpenrouter } from "../../src/quota/sources/openrouter.ts";
import { judge, type Limit } from "../../src/quota/verdict.ts";
import { account, list, PLAN, stopClock } from "./support.ts";

beforeEach(() => void stopClock());

const RUNS = { seed: 7, numRuns: 400 };
const THRESHOLD = { threshold: 80 };
const gateway = (json: unknown) => readGateway(json, PLAN, async () => undefined);

/** A reply that must fall back, and the one field whose honest value could change that. */
const SOURCES: [string, (json: unknown) => Reading | Promise<Reading>, Limit, object, RegExp][] = [
	["gateway", gateway, THRESHOLD, list(account([10, 95, 10])), /windows\.1\.used$/],
	[
		"deepseek",
		readDeepseek,
		{ floor: { CNY: 10 } },
		{ is_available: true, balance_infos: [{ currency: "CNY", total_balance: "3.00" }] },
		/total_balance$/,
	],
	["openrouter", readOpenrouter, THRESHOLD, { data: { limit: 50, limit_remaining: 1 } }, /limit/],
];

function pathsIn(value: unknown): string[][] {
	if (typeof value !== "object" || !value) return [];
	return Object.entries(value).flatMap(([key, child]) => [[key], ...pathsIn(child).map((path) => [key, ...path])]);
}

function replaced(value: unknown, [key, ...rest]: string[], by: unknown): unknown {
	if (key === undefined) return by;
	const copy = structuredClone(value) as Record<string, unknown>;
	copy[key] = replaced(copy[key], rest, by);
	return copy;
}

describe.each(SOURCES)("a %s reply", (_, read, limit, low, figure) => {
	it("never allows when it is arbitrary, or a low one with any other field damaged", async () => {
		const path = fc.constantFrom([], ...pathsIn(low).filter((it) => !figure.test(it.join("."))));
		await fc.assert(
			fc.asyncProperty(path, fc.option(fc.jsonValue(), { nil: undefined }), async (at, junk) => {
				const { allow, reason } = judge(await read(replaced(low, at, junk)), limit);
				expect(allow).toBe(false);
				expect(reason).toMatch(/^[^\p{C}]{1,250}$/u);
			}),
			RUNS,
		);
	});
});

describe("the verdict", () => {
	it("allows exactly when every window of every account is a share under the threshold", async () => {
		const used = fc.oneof(
			{ arbitrary: fc.double({ min: 0, max: 90 }), weight: 9 },
			{ arbitrary: fc.jsonValue(), weight: 1 },
		);
		await fc.assert(
			fc.asyncProperty(fc.array(fc.tuple(used, used, used), { minLength: 1, maxLength: 3 }), async (accounts) => {
				const reading = await gateway(list(...accounts.map((figures) => account(figures as number[]))));
				const under = accounts.flat().every((it) => typeof it === "number" && it >= 0 && it < 80);
				expect(judge(reading, THRESHOLD).allow).toBe(under);
			}),
			RUNS,
		);
	});

	it("trips on a full window whatever the other headers hold", async () => {
		const names = ["used-percent", "window-minutes", "reset-at"].map((name) => `x-codex-secondary-${name}`);
		const others = fc.dictionary(fc.constantFrom(...names), fc.oneof(fc.string(), fc.double().map(String)));
		await fc.assert(
			fc.property(others, (headers) => {
				const reading = readHeaders({ ...headers, "x-codex-primary-used-percent": "100" }).shared;
				expect(reading && judge(reading, THRESHOLD).allow).toBe(false);
			}),
			RUNS,
		);
	});
});
