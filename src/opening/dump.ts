// Saves the body of each request when PI_DSH_OPTIMIZER_DUMP is set.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type ExtensionContext, getAgentDir } from "@earendil-works/pi-coding-agent";
import { say } from "../ui/say.ts";

let written = 0;

/** Saves one outgoing body. Names sort in the order of sending. */
export function dumpPayload(ctx: ExtensionContext, payload: unknown): void {
	const folder = join(getAgentDir(), "pi-dsh-optimizer-dump");
	const name = `${new Date().toISOString().replaceAll(":", "-")}-${process.pid}-${String(++written).padStart(6, "0")}.json`;
	mkdirSync(folder, { recursive: true, mode: 0o700 });
	writeFileSync(join(folder, name), JSON.stringify(payload, null, 2), { mode: 0o600 });
	if (written === 1) say(ctx, `pi-tiller: writing each request body to ${folder}`);
}
