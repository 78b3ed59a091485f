// Prints the rates of the repairs on the shared DeepSeek data, and what they cost.
// Usage: node bench/repair.ts [folder with leaked-calls.jsonl and reasoning.jsonl]

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { LoopDetector } from "../src/repair/loops/detector.ts";
import { HEALTHY_TEXTS } from "../test/repair/healthy-texts.ts";
import { hostileTexts } from "../test/repair/hostile.ts";
import { LOOPING_TEXTS } from "../test/repair/looping-texts.ts";
import { recover } from "../test/repair/replies.ts";
import { freshProse } from "../test/repair/traces.ts";
import { PACKAGE } from "../test/support/workspace.ts";
import { median } from "./support.ts";

const DATA = process.argv[2] ?? join(PACKAGE, "..", "shared", "deepseek");
/** Onsets are model-labelled and inexact, but a cut further ahead of one than this is a false one. */
const ONSET_TOLERANCE = 1000;
const CHUNK = 40;

const rowsOf = (name) =>
	readFileSync(join(DATA, name), "utf8")
		.trim()
		.split("\n")
		.map((line) => JSON.parse(line));
const countOf = (rows, test) => `${rows.filter(test).length} of ${rows.length}`;
const print = (label, value) => console.log(`  ${label.padEnd(52)}${value}`);

function timed(work) {
	const start = performance.now();
	work();
	return performance.now() - start;
}

function watch(text, channel = "reasoning") {
	const detector = new LoopDetector(channel);
	for (let at = 0; at < text.length; at += CHUNK) {
		if (detector.push(text.slice(at, at + CHUNK)) !== undefined) return { cut: at + CHUNK, peak: detector.peak };
	}
	return { peak: detector.peak };
}

function leakedCalls() {
	const rows = rowsOf("leaked-calls.jsonl");
	const isRight = (row) => isDeepStrictEqual(recover(row).calls, row.expect);
	const { run, refuse } = Object.groupBy(rows, (row) => (row.expect.length > 0 ? "run" : "refuse"));
	const scanTime = (length) => {
		const texts = hostileTexts(length);
		return Math.min(...[1, 2, 3].map(() => timed(() => texts.map((text) => recover({ text })))));
	};
	console.log("Leaked calls");
	print("recovered exactly", countOf(run, isRight));
	print(
		"wrongly run",
		countOf(refuse, (row) => !isRight(row)),
	);
	print("time for hostile texts ten times as long", `${(scanTime(500_000) / scanTime(50_000)).toFixed(1)}x`);
}

function loops() {
	const rows = rowsOf("reasoning.jsonl").map((row) => ({ ...row, ...watch(row.text) }));
	const { looping, healthy } = Object.groupBy(rows, (row) => (row.loop ? "looping" : "healthy"));
	const isCaught = ({ cut, onset }) => cut >= onset - ONSET_TOLERANCE;
	const delays = looping.filter(isCaught).map(({ id, cut, onset }) => ({ id, delay: cut - onset }));
	const synthetic = delays.filter(({ id }) => id.startsWith("synthetic")).map(({ delay }) => delay);
	console.log("Loops");
	print("caught", countOf(looping, isCaught));
	print(
		"healthy traces cut",
		countOf(healthy, ({ cut }) => cut),
	);
	print("closest a healthy trace comes to a cut (1 cuts)", Math.max(...healthy.map(({ peak }) => peak)).toFixed(2));
	print("median characters from onset to cut", median(delays.map(({ delay }) => delay)));
	print("the same for each agent-style loop", synthetic.join(", "));
	for (const length of [40_000, 400_000, 4_000_000]) {
		const text = freshProse(length);
		const time = median([1, 2, 3, 4, 5].map(() => timed(() => watch(text))));
		const perChunk = (time * 1000 * CHUNK) / length;
		print(`cost of ${CHUNK} characters in a trace of ${length / 1000} KB`, `${perChunk.toFixed(2)} µs`);
	}
}

function generatedTexts() {
	const looping = Object.values(LOOPING_TEXTS);
	const healthy = Object.values(HEALTHY_TEXTS);
	for (const channel of ["reasoning", "answer"]) {
		const cutOf = (text) => watch(`${freshProse(600)}\n\n${text}`, channel).cut - 600;
		console.log(`Generated texts, as the ${channel}`);
		print("loops cut", countOf(looping, cutOf));
		print(
			"within 4,000 characters",
			countOf(looping, (text) => cutOf(text) <= 4000),
		);
		print("healthy texts cut", countOf(healthy, cutOf));
	}
}

leakedCalls();
loops();
generatedTexts();
