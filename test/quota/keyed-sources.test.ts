import type { ServerResponse } from "node:http";
import { describe, expect, it } from "vitest";
import { account, guardFor, list, MODELS, PLAN, serve } from "./support.ts";

const KEY = "sk-test-key";
const row = (currency: string, total_balance: string) => ({ currency, total_balance });
const BALANCE = { is_available: true, balance_infos: [row("USD", "0.00"), row("CNY", "47.35")] };
const DEEPSEEK = { source: "deepseek", floor: { CNY: 10 } };
const OPENROUTER = { source: "openrouter" };

async function keyed(pool: object, reply: unknown, path = "", apiKey = KEY) {
	const server = await serve(reply);
	const auth = async () => ({ ok: true, baseUrl: server.url + path, apiKey });
	return { server, ...guardFor({ ...MODELS, ...pool }, auth) };
}

describe("a deepseek pool", () => {
	it.each([
		[{ CNY: 10 }, BALANCE, true, "CNY 47.35, above the floor of 10"],
		[{ USD: 1, CNY: 10 }, BALANCE, true, "CNY 47.35"],
		[{ CNY: 50 }, BALANCE, false, "CNY 47.35, at or under the floor of 50"],
		[{ USD: 0 }, BALANCE, false, "USD 0.00"],
		[{ CNY: 10 }, { ...BALANCE, is_available: false }, false, "insufficient"],
		[{ CNY: 10 }, { ...BALANCE, balance_infos: [] }, false, "no balance in CNY"],
		[{ CNY: 10 }, { ...BALANCE, balance_infos: [row("CNY", "Infinity")] }, false, "unreadable"],
	])("with the floor %j and %j allows: %s", async (floor, reply, allow, reason) => {
		const { guard } = await keyed({ ...DEEPSEEK, floor }, reply);
		expect(await guard.report()).toMatchObject([{ allow, reason: expect.stringContaining(reason) }]);
	});
});

describe("an openrouter pool", () => {
	it.each([
		[50, 35, true, "30% used"],
		[50, 10, false, "80% used"],
		[0.5, 0.1, false, "80% used"],
		[0, 0, false, "100% used"],
		[null, null, true, "no limit"],
		[50, null, false, "unreadable"],
		[undefined, undefined, false, "unreadable"],
	])("with the limit %s and %s remaining allows: %s", async (limit, limit_remaining, allow, reason) => {
		const { guard } = await keyed(OPENROUTER, { data: { limit, limit_remaining, usage: 412.75 } });
		expect(await guard.report()).toMatchObject([{ allow, reason: expect.stringContaining(reason) }]);
	});
});

describe("a key", () => {
	it.each([
		[DEEPSEEK, "", "/user/balance"],
		[DEEPSEEK, "/v1/", "/user/balance"],
		[DEEPSEEK, "/proxy/anthropic", "/proxy/user/balance"],
		[OPENROUTER, "/api/v1", "/api/v1/key"],
		[OPENROUTER, "/api", "/api/v1/key"],
	])("of %j goes from the base %j to %s", async (pool, base, url) => {
		const { server, reason } = await keyed(pool, {}, base);
		await reason();
		expect(server.requests.map((it) => [it.url, it.headers.authorization])).toEqual([[url, `Bearer ${KEY}`]]);
	});

	it("follows no redirect", async () => {
		const elsewhere = await serve(BALANCE);
		const redirect = (response: ServerResponse) => response.writeHead(307, { location: elsewhere.url }).end();
		expect(await (await keyed(DEEPSEEK, redirect)).reason()).toContain("redirect");
		expect(elsewhere.requests).toEqual([]);
	});

	it("never goes to a gateway", async () => {
		const server = await serve(list(account([1, 1, 1])));
		const auth = async () => ({ ok: true, baseUrl: server.url, apiKey: KEY });
		await guardFor({ ...MODELS, endpoint: server.url, plan: PLAN }, auth).reason();
		expect(server.requests.map((it) => it.rawHeaders.join().includes(KEY))).toEqual([false]);
	});

	it("appears in no reason", async () => {
		const guards = [
			await keyed(DEEPSEEK, (response: ServerResponse) => response.writeHead(401, KEY).end(KEY)),
			await keyed(DEEPSEEK, (response: ServerResponse) => response.end(KEY)),
			await keyed(DEEPSEEK, { ...BALANCE, balance_infos: [row(KEY, "1")] }),
			await keyed(DEEPSEEK, BALANCE, "", `${KEY}\nsecond line`),
			guardFor({ ...MODELS, ...DEEPSEEK }, () => Promise.reject(new Error(KEY))),
			guardFor({ ...MODELS, ...DEEPSEEK }, async () => ({ ok: false, error: KEY })),
		];
		for (const { reason } of guards) expect(await reason()).toMatch(/unreadable(?!.*sk-)/s);
	});

	it("is that of the pool's provider, and without it nothing is sent", async () => {
		const { server, reason } = await keyed({ ...DEEPSEEK, provider: "other" }, BALANCE);
		expect(await reason()).toContain('no key for the provider "other"');
		expect(server.requests).toEqual([]);
	});
});
