import { join } from "node:path";
import { runPi } from "../test/support/cli.ts";
import { PACKAGE } from "../test/support/workspace.ts";

export function withClock({ extensions = [PACKAGE], ...options } = {}) {
	return { ...options, extensions: [join(import.meta.dirname, "clock-extension.ts"), ...extensions] };
}

/** From when extensions began to load until `time`, a reading of this process's `performance.now()`. */
export function sinceClock(workspace, time) {
	return performance.timeOrigin + time - Number(workspace.read("clock"));
}

export async function untilFirstRequest(workspace, options) {
	workspace.requests.length = 0;
	await runPi(workspace, ["-p", "Fix the crash in parser.ts"], withClock(options));
	return sinceClock(workspace, workspace.requests[0].at);
}
