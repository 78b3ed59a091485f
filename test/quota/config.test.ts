import * as fc from "fast-check";
import { Value } from "typebox/value";
import { describe, expect, it } from "vitest";
import { asMeant } from "../../src/config/as-meant.ts";
import { parseQuota, QuotaSetting } from "../../src/config/quota.ts";
import { FALLBACK, MANAGED, MODELS, PLAN } from "./support.ts";

const GATEWAY = { ...MODELS, endpoint: "http://127.0.0.1:8080/v1/quota", plan: PLAN };
const DEEPSEEK = { ...MODELS, source: "deepseek", floor: { CNY: 10 } };

describe("parseQuota", () => {
	it("is off when absent", () => expect(parseQuota(undefined)).toEqual({ pools: [], problems: [] }));

	it("fills in the defaults", () => {
		const setting = [GATEWAY, DEEPSEEK, { ...MODELS, source: "openrouter" }, { ...MODELS, source: "headers" }];
		expect(Value.Check(QuotaSetting, setting)).toBe(true);
		expect(parseQuota(setting).pools).toMatchObject([
			{ source: "gateway", threshold: 80, managedModels: [MANAGED], fallbackModel: FALLBACK },
			{ source: "deepseek", provider: "vendor" },
			{ source: "openrouter", provider: "vendor", threshold: 80 },
			{ source: "headers", threshold: 80 },
		]);
	});

	it("takes a managed model with no level, keeping a colon in its id", () => {
		const { pools } = parseQuota({ ...GATEWAY, managedModels: ["a/b:free", "a/c:free:high"] });
		expect(pools[0]?.managedModels.map(({ id }) => id)).toEqual(["b:free", "c:free"]);
	});

	it.each([
		["quota", "on"],
		["quota.endpoint", { ...MODELS, plan: PLAN }],
		["quota.endpoint", { ...GATEWAY, endpoint: "localhost:8080" }],
		["quota.endpoint", { ...GATEWAY, endpoint: "http://me:secret@localhost" }],
		["quota.source", { ...GATEWAY, source: "other" }],
		["quota.plan.windows", { ...GATEWAY, plan: { windows: [] } }],
		["quota.plan.threshold", { ...GATEWAY, plan: { ...PLAN, threshold: 101 } }],
		["quota.managedModels[0]", { ...GATEWAY, managedModels: ["shared"] }],
		["quota.fallbackModel", { ...GATEWAY, fallbackModel: "vendor/worker" }],
		["quota.fallbackModel", { ...GATEWAY, fallbackModel: "vendor/team/shared:low" }],
		["quota.floor", { ...DEEPSEEK, floor: {} }],
		["quota.floor.EUR", { ...DEEPSEEK, floor: { EUR: 1 } }],
		["quota.provider", { ...DEEPSEEK, managedModels: ["a/x", "b/y"] }],
	])("names %s", (field, setting) => {
		expect(parseQuota(setting)).toEqual({ pools: [], problems: [expect.stringContaining(`"${field}"`)] });
	});

	it("reads numbers as text, words in another case and nulls as they were meant", () => {
		const written = [
			{ ...GATEWAY, source: null, cachePath: null, plan: { ...PLAN, threshold: "70" } },
			null,
			{ ...MODELS, source: "DeepSeek", floor: { cny: "10", USD: null } },
			{ ...MODELS, source: "HEADERS", threshold: "90%", managedModels: "vendor/team/shared" },
		];
		const meant = [
			{ ...GATEWAY, plan: { ...PLAN, threshold: 70 } },
			DEEPSEEK,
			{ ...MODELS, source: "headers", threshold: 90 },
		];
		expect(parseQuota(written)).toEqual({ pools: parseQuota(meant).pools, problems: [] });
		expect(parseQuota(null)).toEqual({ pools: [], problems: [] });
	});

	it("keeps the other pools of a list", () => {
		const { pools, problems } = parseQuota([{ ...MODELS, source: "deepseek" }, GATEWAY]);
		expect(pools).toMatchObject([{ source: "gateway" }]);
		expect(problems).toEqual(['"quota[0].floor" is missing, so the quota guard is off for that pool']);
	});

	it("names a stray key and keeps guarding", () => {
		expect(parseQuota({ ...GATEWAY, plan: { ...PLAN, remarks: "mine" } })).toEqual({
			pools: parseQuota(GATEWAY).pools,
			problems: ['"quota.plan.remarks" is not a known key'],
		});
	});

	it("gives a pool or else a fault, and passes nothing invalid in silence", async () => {
		const field = fc.constantFrom(...Object.keys({ ...GATEWAY, ...DEEPSEEK }), "provider", "cachePath");
		await fc.assert(
			fc.property(fc.constantFrom(GATEWAY, DEEPSEEK), field, fc.jsonValue(), (pool, key, value) => {
				const setting = { ...pool, [key]: value };
				const { pools, problems } = parseQuota(setting);
				const faults = problems.filter((problem) => !problem.endsWith("is not a known key"));
				expect(pools.length + faults.length).toBe(1);
				expect(problems.length > 0 || Value.Check(QuotaSetting, asMeant(QuotaSetting, setting))).toBe(true);
			}),
			{ seed: 1, numRuns: 300 },
		);
	});
});
