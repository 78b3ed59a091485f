import { describe, expect, it } from "vitest";
import { guardFor, MANAGED, MINUTE, MODELS, NOON } from "./support.ts";

const RESET = NOON + 150 * MINUTE;
const anthropic = (used: string, reset = String(RESET / 1000)) => ({
	"anthropic-ratelimit-unified-status": "allowed",
	"Anthropic-Ratelimit-Unified-5h-Utilization": used,
	"anthropic-ratelimit-unified-5h-reset": reset,
	"anthropic-ratelimit-unified-7d-utilization": "0.37",
});

function observed(headers: Record<string, string>, fields: object = {}) {
	const pool = guardFor({ ...MODELS, source: "headers", ...fields });
	pool.guard.observe(MANAGED, headers);
	return pool;
}

describe("a headers pool", () => {
	it("lets a request through with no reading, and ignores other models' replies", async () => {
		const { guard } = observed({ "content-type": "text/event-stream" });
		guard.observe({ provider: "vendor", id: "other" }, anthropic("0.99"));
		expect(await guard.report()).toMatchObject([{ allow: true, readable: true, windows: [] }]);
	});

	it.each([String(RESET / 1000), new Date(RESET).toISOString()])("falls back until the reset at %s", async (reset) => {
		const { guard, clock, reason } = observed(anthropic("0.84", reset));
		guard.observe(MANAGED, {});
		clock.time = RESET - 1;
		expect(await reason()).toContain("5 hours is 84% used");
		clock.time = RESET;
		expect(await reason()).toBeUndefined();
	});

	it.each([
		["no reset", anthropic("1.04", "")],
		["a reset years away", anthropic("0.9", String(RESET))],
		["a rejection", { "anthropic-ratelimit-unified-status": "rejected" }],
	])("falls back for five minutes on %s", async (_, headers) => {
		const { clock, reason } = observed(headers);
		expect(await reason()).toBeDefined();
		clock.time += 6 * MINUTE;
		expect(await reason()).toBeUndefined();
	});

	it("meets a threshold exactly, and takes the newest reply", async () => {
		const { guard, reason } = observed(anthropic("0.58"), { threshold: 58 });
		expect(await reason()).toContain("58% used");
		guard.observe(MANAGED, anthropic("0.1"));
		expect(await reason()).toBeUndefined();
	});

	it("reads Codex's percents as they are, and names a window by its length", async () => {
		const { guard } = observed({
			"x-codex-primary-used-percent": "1",
			"x-codex-primary-window-minutes": "10080",
			"x-codex-primary-reset-at": String(RESET / 1000),
			"x-codex-secondary-used-percent": "0",
			"x-codex-secondary-window-minutes": "0",
		});
		expect(await guard.report()).toMatchObject([
			{ allow: true, windows: [{ name: "7 days", usedPercent: 1, resetsAt: RESET }] },
		]);
		guard.observe(MANAGED, { "x-codex-secondary-used-percent": "92.5", "x-codex-secondary-window-minutes": "300" });
		expect((await guard.check(MANAGED))?.reason).toContain("5 hours is 92.5% used");
	});
});
