import { lstatSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { parseObject, saveKeys } from "../../src/config/jsonc.ts";
import { formatModelRef, parseModelRef, THINKING_LEVELS } from "../../src/config/model-ref.ts";
import { openConfigFiles } from "../../src/config/open.ts";
import { OptimizerFile, parseOptimizerConfig } from "../../src/config/optimizer-schema.ts";
import { parseRoutingConfig, RoutingFile } from "../../src/config/routing-schema.ts";
import { piVersionProblem } from "../../src/host/package.ts";
import { testWorkspace } from "../support/session.ts";
import { PACKAGE } from "../support/workspace.ts";

const FILE = "pi-dsh-optimizer.json";

async function open(content) {
	const workspace = await testWorkspace({ agentFiles: { [FILE]: content } });
	vi.stubEnv("PI_CODING_AGENT_DIR", workspace.agentDir);
	return (await openConfigFiles()).optimizer;
}

test.each([
	['\uFEFF{\r\n/* a */ "mode": "keep", // b\r\n}', "keep", undefined],
	["", "replace", undefined],
	["[]", "replace", "not a JSON object"],
	[Buffer.from('\uFEFF{"mode":"keep"}', "utf16le"), "replace", "not UTF-8"],
	[" ".repeat(1024 * 1024 + 1), "replace", "limit of 1 MB"],
	['{ "mode": "keep", "modles": [] }', "keep", '"modles" is not a known key'],
	[
		'{ "mode": "keep", "opening": "max" }',
		"keep",
		'"opening" must be one of minimal, core, always-minimal, off, not "max"',
	],
	['{ "mode": "keep", "models": [""] }', "keep", '"models[0]" must be part of a provider/id'],
])("config %# keeps its valid keys and names what is wrong", async (content, mode, problem) => {
	const { config, problems } = await open(content);
	expect([config.mode, config.models]).toEqual([mode, ["deepseek"]]);
	expect(problems).toEqual(problem ? [expect.stringContaining(problem)] : []);
});

test.each([
	[{ plan: "a/b:max" }, '"roles.routine" is missing'],
	[{ routine: "a/b" }, '"roles.routine" must be provider/model:thinking'],
	[{ routine: ["a/b:low", "c"] }, '"roles.routine[1]" must be provider/model:thinking'],
	[{ routine: "a/b:low", doc: "a/b:low" }, '"roles.doc" is not a known key'],
])("roles %j are explained", (roles, problem) => {
	expect(parseRoutingConfig({ roles }).problems).toEqual([expect.stringContaining(problem)]);
});

test("no JSON makes either config throw, and an unknown key never passes in silence", async () => {
	const keys = fc.constantFrom("mode", "models", "roles", "quota", "routine", "a/b", "~", "0", "constructor");
	const json = fc.dictionary(
		fc.oneof(keys, fc.string()),
		fc.oneof(fc.jsonValue(), fc.dictionary(keys, fc.jsonValue())),
	);
	const holds = (value) =>
		[parseOptimizerConfig, parseRoutingConfig].every((parse) => parse({ ...value, stray: 1 }).problems.length > 0);
	await fc.assert(fc.property(json, holds), { seed: 1, numRuns: 300 });
});

test("a save changes its keys and keeps every other key and comment", async () => {
	const { root } = await testWorkspace();
	const key = fc.constantFrom("mode", "text", "other");
	const gap = fc.constantFrom("", " ", "\n  ", "\r\n", " // note\n", "/* note */");
	const entries = fc.array(fc.tuple(gap, key, gap, gap), { maxLength: 4 });
	const holds = async (written, trailingComma, changes) => {
		const body = written.map(([before, name, after], index) => `${before}"${name}": ${index}${after}`).join(",");
		const text = `{${body}${trailingComma && body ? "," : ""}${written[0]?.[3] ?? ""}}`;
		const path = join(root, "file.json");
		writeFileSync(path, text);
		await saveKeys(path, changes);
		const saved = readFileSync(path, "utf8");
		expect(parseObject(saved)).toEqual({ ...parseObject(text), ...changes });
		expect(saved.split("note")).toHaveLength(text.split("note").length);
	};
	const changes = fc.dictionary(key, fc.option(fc.string(), { nil: undefined, freq: 2 }));
	await fc.assert(fc.asyncProperty(entries, fc.boolean(), changes, holds), { seed: 1, numRuns: 300 });
});

test("a save goes through a symbolic link", async () => {
	const workspace = await testWorkspace({ files: { "dotfile.json": "{}" } });
	const link = join(workspace.agentDir, FILE);
	symlinkSync(join(workspace.cwd, "dotfile.json"), link);
	await saveKeys(link, { mode: "keep" });
	expect([lstatSync(link).isSymbolicLink(), JSON.parse(workspace.read("dotfile.json"))]).toEqual([
		true,
		{ mode: "keep" },
	]);
});

test("a model reference reads back whatever its id holds", async () => {
	const id = fc.string({ unit: fc.constantFrom("a", "/", ":", "~", "high", "."), minLength: 1 });
	const ref = fc.record({ provider: fc.constant("acme"), id, thinking: fc.constantFrom(...THINKING_LEVELS) });
	await fc.assert(
		fc.property(ref, (given) => void expect(parseModelRef(formatModelRef(given))).toEqual({ ...given })),
		{ seed: 1 },
	);
});

test.each([OptimizerFile, RoutingFile])("the published schema of $title is current", (schema) => {
	const published = readFileSync(join(PACKAGE, "schemas", schema.title.replace(".json", ".schema.json")), "utf8");
	expect(JSON.parse(published)).toMatchObject(JSON.parse(JSON.stringify(schema)));
});

test("a Pi older than the oldest supported is declined", () => {
	expect(["0.87.1", "1.9.1", "1.11.0", "1.100.0", "2.0.0"].filter(piVersionProblem)).toEqual(["0.87.1", "1.9.1"]);
});
