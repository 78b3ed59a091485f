import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, it, vi } from "vitest";
import { parseQuota } from "../../src/config/quota.ts";
import { account, FALLBACK, gateway, guardFor, hang, list, MANAGED, MINUTE, MODELS, PLAN, serve } from "./support.ts";

const HEALTHY = list(account([1, 2, 3]));
const LOW = list(account([90, 2, 3]));
const RECENT = { freshness: "recent" } as const;
/** Longer than any test may run, so a check that waits for a hung server fails its test. */
const PATIENT = { timeoutMs: 60 * MINUTE, graceMs: 1 };

describe("a fresh check", () => {
	it("asks nothing about an unmanaged model", async () => {
		const { guard, server } = await gateway(LOW);
		expect(await guard.check(FALLBACK)).toBeUndefined();
		expect(server.requests).toEqual([]);
	});

	it("shares one request with concurrent checks, and none with later ones", async () => {
		const { server, reason } = await gateway(HEALTHY);
		expect(await Promise.all([reason(), reason(), reason()])).toEqual([undefined, undefined, undefined]);
		server.reply = LOW;
		expect(await reason()).toContain("90% used");
		expect(server.requests).toHaveLength(2);
	});

	it("reads again after a stale reply, but does not keep waiting for a gateway that stays stale", async () => {
		const old = list(account([1, 2, 3], { readAt: "2026-11-03T09:00:00Z" }));
		const replies = [old, HEALTHY];
		const { server, reason } = await gateway((response) => response.end(JSON.stringify(replies.shift() ?? old)));
		expect([await reason(), server.requests.length]).toEqual([undefined, 2]);
		expect([await reason(), server.requests.length]).toEqual([expect.stringContaining("stale"), 5]);
		expect([await reason(), server.requests.length]).toEqual([expect.stringContaining("stale"), 6]);
	});

	it("gives up on a silent server or a silent key lookup", async () => {
		expect(await (await gateway(hang, {}, { timeoutMs: 20 })).reason()).toContain("no answer within");
		const { reason } = guardFor({ ...MODELS, source: "openrouter" }, () => new Promise(hang), { timeoutMs: 20 });
		expect(await reason()).toContain("no answer within");
	});

	it("lets one caller stop waiting while another gets the answer", async () => {
		const { guard, server, reason } = await gateway(hang, {}, PATIENT);
		const abort = new AbortController();
		const [aborted, kept] = [guard.check(MANAGED, { signal: abort.signal }), reason()];
		abort.abort(new Error("cancelled"));
		await expect(aborted).rejects.toThrow("cancelled");
		await expect.poll(() => server.responses.length).toBe(1);
		server.responses[0]?.end(JSON.stringify(LOW));
		expect(await kept).toContain("90% used");
	});

	it("follows a fallback that another pool manages, and stops short of a circle", async () => {
		const pool = (from: string, to: string) => ({
			source: "headers",
			managedModels: [from],
			fallbackModel: `${to}:low`,
		});
		const { guard } = guardFor([pool("p/a", "p/b"), pool("p/b", "p/c"), pool("p/c", "p/a")]);
		const fallbacks = [];
		for (const id of ["a", "b", "c"]) {
			guard.observe({ provider: "p", id }, { "x-codex-primary-used-percent": "99" });
			fallbacks.push((await guard.check({ provider: "p", id: "a" }))?.fallback);
		}
		expect(fallbacks).toEqual(["b", "c", "c"].map((id) => ({ provider: "p", id, thinking: "low" })));
	});
});

describe("a recent check", () => {
	it("uses the warmed reading", async () => {
		const { guard, server } = await gateway(LOW);
		void guard.check(MANAGED, RECENT);
		await expect.poll(() => server.requests.length).toBe(1);
		expect(await guard.check(MANAGED, RECENT)).toBeDefined();
		expect(await guard.check(MANAGED, RECENT)).toBeDefined();
		expect(server.requests).toHaveLength(1);
	});

	it("doesn't wait for a refresh, and uses it once it is in", async () => {
		const { guard, server, clock } = await gateway(HEALTHY, {}, PATIENT);
		await guard.check(MANAGED, RECENT);
		server.reply = hang;
		clock.time += MINUTE;
		expect(await guard.check(MANAGED, RECENT)).toBeUndefined();
		await expect.poll(() => server.responses.length).toBe(2);
		server.responses[1]?.end(JSON.stringify(LOW));
		await expect.poll(() => guard.check(MANAGED, RECENT)).toBeDefined();
	});

	it("waits for a new reading when a good one has gone stale", async () => {
		const { guard, server, clock } = await gateway(HEALTHY);
		await guard.check(MANAGED, RECENT);
		clock.time += 60 * MINUTE;
		server.reply = list(account([1, 2, 3], { readAt: new Date(clock.time).toISOString() }));
		expect(await guard.check(MANAGED, RECENT)).toBeUndefined();
	});

	it("doesn't wait again for a source that failed, and notices its recovery", async () => {
		const { guard, server, clock } = await gateway({}, {}, PATIENT);
		await guard.check(MANAGED, RECENT);
		server.reply = hang;
		clock.time += MINUTE;
		for (let turn = 0; turn < 3; turn++) expect((await guard.check(MANAGED, RECENT))?.reason).toContain("unreadable");
		await expect.poll(() => server.responses.length).toBe(2);
		server.responses[1]?.end(JSON.stringify(HEALTHY));
		await expect.poll(() => guard.check(MANAGED, RECENT)).toBeUndefined();
	});

	it("keeps the reading warm through a pause, but not for ever", async () => {
		const { guard, server, clock } = await gateway(HEALTHY);
		await guard.check(MANAGED, RECENT);
		vi.advanceTimersToNextTimer();
		await expect.poll(() => server.requests.length).toBe(2);
		clock.time += 31 * MINUTE;
		vi.advanceTimersToNextTimer();
		expect(vi.getTimerCount()).toBe(0);
	});
});

describe("the guard's end", () => {
	it("drops the request in flight and makes no more", async () => {
		const { guard, server, reason } = await gateway(hang, {}, PATIENT);
		const waiting = reason();
		await expect.poll(() => server.requests.length).toBe(1);
		guard.dispose();
		expect(await waiting).toContain("stopped");
		await expect.poll(() => server.requests[0]?.socket.destroyed).toBe(true);
		expect((await guard.check(MANAGED, RECENT))?.reason).toContain("stopped");
		expect(await reason()).toContain("stopped");
		expect(server.requests).toHaveLength(1);
	});

	it("lets the process exit without being disposed", async () => {
		const { pools } = parseQuota({ ...MODELS, endpoint: (await serve(list())).url, plan: PLAN });
		const script = `
			import { createQuotaGuard } from ${JSON.stringify(new URL("../../src/quota/guard.ts", import.meta.url))};
			const guard = createQuotaGuard(${JSON.stringify(pools)}, {});
			console.log((await guard.check(${JSON.stringify(MANAGED)}, { freshness: "recent" })).reason);`;
		const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script]);
		expect(stdout).toContain("no account");
	}, 60_000);
});
