/**
 * Scores the classifier on labelled prompts and times it.
 * Usage: node bench/classifier.ts [--only regex] [--except regex] [--misses] [file.jsonl ...]
 * The files are scored as one set. `--only` and `--except` select rows by their source.
 */
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { classify } from "../src/task/classify.ts";
import { isNewTask } from "../src/task/follow-up.ts";
import type { Band, Work } from "../src/task/types.ts";

interface Row {
	text: string;
	lang: string;
	band: Band;
	work: Work;
	source: string;
	/** Whether the prompt starts a task, where that is labelled. */
	newTask?: boolean;
}

type Pair = [label: string, answer: string];

const DEFAULT_DATA = fileURLToPath(new URL("../../shared/prompts/dev.jsonl", import.meta.url));
const MEGABYTE = 2 ** 20;
const PASTES = {
	log: "2025-01-01 10:00:00 INFO served /index.html in 3 ms\n",
	prose: "fix the bug and add a test, ",
	chinese: "修复这个问题并添加测试",
	"one word": "a",
	"unclosed tags": "<file name='a'>",
	fences: "```\n",
};

function percent(count: number, total: number): string {
	return `${((100 * count) / total).toFixed(1)}%`;
}

function accuracy(pairs: Pair[]): string {
	return percent(pairs.filter(([label, answer]) => label === answer).length, pairs.length);
}

function f1(pairs: Pair[], name: string): number {
	const hits = pairs.filter(([label, answer]) => label === name && answer === name).length;
	return (2 * hits) / pairs.flat().filter((each) => each === name).length;
}

function report(field: "band" | "work", rows: Row[]): void {
	const pairsOf = (some: Row[]) => some.map((row): Pair => [row[field], classify(row.text)[field]]);
	const pairs = pairsOf(rows);
	const names = [...new Set(pairs.flat())].sort();
	const macro = names.reduce((sum, name) => sum + f1(pairs, name), 0) / names.length;
	console.log(`${field}: accuracy ${accuracy(pairs)}, macro-F1 ${macro.toFixed(2)}`);
	for (const [lang, some] of Map.groupBy(rows, (row) => row.lang)) {
		console.log(`  ${lang}: accuracy ${accuracy(pairsOf(some))} of ${some.length}`);
	}
	for (const name of names) {
		console.log(`  ${name}: F1 ${f1(pairs, name).toFixed(2)} of ${pairs.filter(([label]) => label === name).length}`);
	}
	if (field === "work") return;
	const opposite = pairs.filter((pair) => pair.includes("spec") && pair.includes("react"));
	console.log(`  opposite band: ${percent(opposite.length, pairs.length)}`);
}

function reportTurns(rows: Row[]): void {
	for (const label of [true, false]) {
		const some = rows.filter((row) => row.newTask === label);
		const right = some.filter((row) => isNewTask(row.text) === label).length;
		if (some.length > 0) console.log(`${label ? "new tasks" : "follow-ups"}: ${right} of ${some.length} recognised`);
	}
}

function milliseconds(text: string): number {
	const start = performance.now();
	classify(text);
	return performance.now() - start;
}

function reportTiming(rows: Row[], firstCall: number): void {
	const times = rows.map((row) => milliseconds(row.text)).sort((a, b) => a - b);
	const at = (share: number) => times[Math.floor(share * (times.length - 1))]?.toFixed(2);
	console.log(`time: first call ${firstCall.toFixed(1)} ms, then median ${at(0.5)} ms, p95 ${at(0.95)} ms`);
	for (const [name, unit] of Object.entries(PASTES)) {
		console.log(`  1 MB of ${name}: ${milliseconds(unit.repeat(MEGABYTE / unit.length)).toFixed(1)} ms`);
	}
}

function reportMisses(rows: Row[]): void {
	for (const { text, band, work } of rows) {
		const task = classify(text);
		if (task.band === band && task.work === work) continue;
		console.log(`${band}/${work} -> ${task.band}/${task.work} (${task.cues.join(", ")})`);
		console.log(`  ${JSON.stringify(text.slice(0, 700))}`);
	}
}

const { values, positionals } = parseArgs({
	allowPositionals: true,
	options: {
		only: { type: "string" },
		except: { type: "string" },
		misses: { type: "boolean" },
	},
});
const paths = positionals.length > 0 ? positionals : [DEFAULT_DATA];
const missing = paths.find((path) => !existsSync(path));
if (missing) {
	console.error(`No labelled prompts at ${missing}. Name one or more JSONL files.`);
	process.exit(1);
}
const firstCall = milliseconds("Fix the failing test in utils.ts and explain what was wrong.");
const rows = paths
	.flatMap((path) => readFileSync(path, "utf8").split("\n"))
	.filter((line) => line.trim())
	.map((line): Row => JSON.parse(line))
	.filter(
		({ source }) => (!values.only || source.match(values.only)) && !(values.except && source.match(values.except)),
	);

console.log(`${rows.length} prompts from ${new Set(rows.map((row) => row.source)).size} sources`);
report("band", rows);
report("work", rows);
reportTurns(rows);
reportTiming(rows, firstCall);
if (values.misses) reportMisses(rows);
