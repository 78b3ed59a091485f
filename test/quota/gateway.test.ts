import { mkdtemp, rm, writeFile } from "node:fs/promises";
import type { ServerResponse } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { account, FALLBACK, gateway, list, MANAGED, MINUTE, NOON, PLAN } from "./support.ts";

const OTHER = account([99], { provider: "other", plan: "SOLO" });
const withCredits = (credits: object) =>
	account([], { windows: [...account([9, 27]).windows, { name: "Credits", used: 0, ...credits }] });

describe("a gateway pool", () => {
	it("allows on its own account's windows, until the reading is stale or ahead of the clock", async () => {
		const { guard, clock, reason } = await gateway(list(OTHER, account([12.5, 41, 33])));
		expect(await guard.report()).toMatchObject([
			{
				label: "acme SHARED",
				allow: true,
				readable: true,
				reason: "Weekly is 41% used, under the 80% threshold",
				windows: [{ usedPercent: 12.5 }, { usedPercent: 41 }, { usedPercent: 33 }],
			},
		]);
		clock.time = NOON + 19 * MINUTE;
		expect(await reason()).toBeUndefined();
		clock.time = NOON + 30 * MINUTE;
		expect(await reason()).toContain("stale: 30 minutes old");
		clock.time = NOON - 60 * MINUTE;
		expect(await reason()).toContain("in the future");
	});

	it("names the fallback and the window that tripped", async () => {
		const { guard } = await gateway(list(account([22, 86.5, 47])));
		expect(await guard.check(MANAGED)).toEqual({
			fallback: FALLBACK,
			readable: true,
			usedPercent: 86.5,
			reason: "acme SHARED: Weekly is 86.5% used, at or over the 80% threshold",
		});
	});

	it.each([
		["just under the threshold", list(account([79.999, 0, 0]))],
		["an unlimited window", list(withCredits({ unlimited: true, used: 100 }))],
		["another plan's exhaustion", list(account([99, 99, 99], { plan: "SOLO" }), account([1, 1, 1]))],
		["another provider's error", list({ provider: "other", error: "down", windows: 3 }, account([1, 1, 1]))],
		["a recent asOf", list(account([1, 1, 1], { readAt: undefined, asOf: "2026-11-03T11:58:00Z" }))],
	])("allows with %s", async (_, reply) => {
		expect(await (await gateway(reply)).reason()).toBeUndefined();
	});

	it.each([
		["5 hours is 80% used", list(account([80, 0, 0]))],
		["5 hours (bo) is 93% used", list(account([15, 30, 20]), account([93, 64, 58], { user: "bo" }))],
		["sign-in expired", list(account([], { error: "401 Unauthorized: sign-in expired" }))],
		['"down" (bo)', list(account([1, 1, 1]), account([], { error: "down", plan: undefined, user: "bo" }))],
		["age is unknown", list(account([18, 52, 36], { readAt: undefined }))],
		["age is unknown", list(account([18, 52, 36], { readAt: "Nov 3 2026 12:00 GMT" }))],
		["stale", list(account([0, 0, 0], { asOf: "2026-11-03T09:00:00Z" }))],
		['"Credits" is missing', list(account([1, 1]))],
		['"Credits" gives no percent', list(withCredits({ text: true }))],
		['"Credits" gives no percent', list(withCredits({ balance: 0 }))],
		['"Credits" gives no percent', list(withCredits({ used: -1 }))],
		["no account acme SHARED", list()],
		["not a list of accounts", null],
		["not JSON", (response: ServerResponse) => response.end("<html>")],
		["HTTP 403", (response: ServerResponse) => response.writeHead(403).end()],
		["request failed", (response: ServerResponse) => response.destroy()],
		["larger than 1 MB", (response: ServerResponse) => response.write(" ".repeat(2 ** 21))],
	])("falls back, saying %s", async (expected, reply) => {
		expect(await (await gateway(reply)).reason()).toContain(expected);
	});

	it("uses the configured threshold", async () => {
		const { reason } = await gateway(list(account([1, 41, 1])), { plan: { ...PLAN, threshold: 40 } });
		expect(await reason()).toContain("the 40% threshold");
	});

	it("picks accounts by their windows when no provider or plan is named", async () => {
		const { server, reason } = await gateway(list(OTHER, account([1, 1, 1])), { plan: { windows: PLAN.windows } });
		expect(await reason()).toBeUndefined();
		server.reply = list(OTHER);
		expect(await reason()).toContain("no account with 5 hours, Weekly, Credits");
	});

	it("keeps a server's text short and on one line", async () => {
		const { reason } = await gateway(list(account([], { error: `a\r\n\x1b\u202e\u2028b${"c".repeat(9000)}` })));
		expect(await reason()).toMatch(/reports "a bc{100,120}…"$/);
	});

	it("dates a reply from the cache file only when account and figures agree", async () => {
		const home = await mkdtemp(join(tmpdir(), "quota-"));
		vi.stubEnv("HOME", home).stubEnv("USERPROFILE", home);
		onTestFinished(async () => {
			vi.unstubAllEnvs();
			await rm(home, { recursive: true });
		});
		const undated = account([18, 52, 36], { readAt: undefined, user: "Ada@Example.com" });
		const { clock, reason } = await gateway(list(undated), { cachePath: "~/quotas.json" });
		const cache = (quota: object) =>
			writeFile(join(home, "quotas.json"), JSON.stringify({ key: { at: "2026-11-03T19:58:45.5+08:00", quota } }));

		expect(await reason()).toContain("age is unknown");
		await cache(account([18, 51, 36]));
		expect(await reason()).toContain("age is unknown");
		await cache({ ...undated, user: "bo@example.com" });
		expect(await reason()).toContain("age is unknown");
		await cache(undated);
		expect(await reason()).toBeUndefined();
		clock.time += 19 * MINUTE;
		expect(await reason()).toContain("stale");
	});
});
