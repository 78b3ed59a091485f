// The real CLI against the scripted server, with pi-tiller and with each rival in turn.
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { freshProse } from "../test/repair/traces.ts";
import { runPi, startRpc } from "../test/support/cli.ts";
import { OTHER } from "../test/support/workspace.ts";
import { CONTESTANTS, installRivals, withContestant } from "./contestants.ts";
import { sinceClock, untilFirstRequest, withClock } from "./start-up.ts";
import { interleave, printHeader, printRow } from "./support.ts";

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 21);

/** Far less than a real model takes to write a tool call. */
const MODEL_LATENCY_MS = 300;

async function untilReady(workspace, options) {
	const rpc = startRpc(workspace, [], withClock(options));
	await rpc.send({ type: "get_state" });
	const elapsed = sinceClock(workspace, performance.now());
	await rpc.stop();
	return elapsed;
}

async function requestBytes(workspace, options) {
	await runPi(workspace, ["-p", "hello"], { ...options, model: OTHER });
	return Buffer.byteLength(workspace.requests[0].raw);
}

/** From the end of the parent's reply to the arrival of the last child's request. */
function dispatch(form, count, latency) {
	return async (workspace, options, name) => {
		const calls = CONTESTANTS[name][form](count);
		const { promise: lastChild, resolve } = Promise.withResolvers();
		let children = 0;
		workspace.server.script = async (request) => {
			if (request === workspace.requests[0]) return sleep(latency, { calls });
			if (request.model === "worker" && ++children === count) resolve(request);
			// A workflow runs in the background, and the parent must outlive it.
			if (request.model !== "worker") await Promise.race([lastChild, sleep(10_000, undefined, { ref: false })]);
			return "Done.";
		};
		await runPi(workspace, ["-p", "Delegate this"], { ...options, model: "acme/strong" });
		return children >= count ? (await lastChild).at - workspace.requests[0].answeredAt : Number.NaN;
	};
}

/** Resident memory while four children wait for their model; for bare Pi, while its second request does. */
async function memory(workspace, options, name) {
	const calls = CONTESTANTS[name].parallel?.(4);
	const waiting = calls ? 4 : 1;
	const { promise: measured, resolve } = Promise.withResolvers();
	const rpc = startRpc(workspace, [], { ...options, model: "acme/strong" });
	workspace.server.script = async (request) => {
		if (request === workspace.requests[0])
			return sleep(MODEL_LATENCY_MS, { calls: calls ?? [{ name: "read", args: { path: "." } }] });
		if (workspace.requests.length === 1 + waiting) {
			await sleep(200);
			resolve(Number(execFileSync("ps", ["-o", "rss=", "-p", String(rpc.pid)], { encoding: "utf8" })) / 1024);
		}
		await measured;
		return "Done.";
	};
	await rpc.prompt("Delegate this");
	await rpc.stop();
	return measured;
}

const thinking = freshProse(400_000);

/** From the request to the next one, which follows the tool call that ends the reasoning. */
async function reasoning(workspace, options) {
	const look = { calls: [{ name: "read", args: { path: "." } }] };
	workspace.server.script = [look, { ...look, thinking, chunkSize: 16 }];
	await runPi(workspace, ["-p", "Fix the crash in parser.ts"], options);
	const [, streamed, next] = workspace.requests;
	return next.raw.length > thinking.length ? next.at - streamed.at : Number.NaN;
}

const ROWS = [
	[
		"Start-up until ready, beyond an empty extension",
		untilReady,
		"ms",
		["pi-subagents", "pi-deepseek-router"],
		"empty",
	],
	[
		"Start-up until the first request, the same",
		untilFirstRequest,
		"ms",
		["pi-subagents", "pi-deepseek-router"],
		"empty",
	],
	["Added to each request", requestBytes, "B", ["pi-subagents", "tintinweb"], "bare"],
	[
		"Call to the first child's request",
		dispatch("parallel", 1, MODEL_LATENCY_MS),
		"ms",
		["tintinweb", "pi-subagents", "floor"],
	],
	["Call to the last of 4 parallel children", dispatch("parallel", 4, MODEL_LATENCY_MS), "ms", ["tintinweb", "floor"]],
	["Call to the third step of a chain", dispatch("chain", 3, MODEL_LATENCY_MS), "ms", ["tintinweb"]],
	["First child, when the parent's model answers in no time", dispatch("parallel", 1, 0), "ms", ["tintinweb"]],
	["Memory over bare Pi with 4 children", memory, "MB", ["tintinweb"], "bare"],
	["Taking in 400 KB of reasoning", reasoning, "ms", ["bare"]],
];

installRivals();
printHeader("Measure", "pi-tiller", "Rival", "Ratio");
for (const [title, measure, unit, rivals, baseline] of ROWS.filter(([title]) => title.match(process.argv[2] ?? ""))) {
	const names = ["tiller", ...rivals, ...(baseline ? [baseline] : [])];
	const take = (name) => () => withContestant(name, (workspace, options) => measure(workspace, options, name));
	const medians = await interleave(
		Object.fromEntries(names.map((name) => [name, take(name)])),
		unit === "B" ? 1 : ROUNDS,
	);
	const net = (name) => medians[name] - (medians[baseline] ?? 0);
	const figure = (name) => `${net(name).toFixed(unit === "MB" ? 1 : 0)} ${unit}`;
	for (const rival of rivals) {
		printRow(title, figure("tiller"), `${rival} ${figure(rival)}`, `${(net("tiller") / net(rival)).toFixed(2)}x`);
	}
}
