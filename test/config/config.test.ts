import { execFile } from "node:child_process";
import { lstatSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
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

test.each(["dotfile.json", "missing.json", "no/folder.json"])("a save goes through a link to %s", async (target) => {
	const workspace = await testWorkspace({ files: { "dotfile.json": "{}" } });
	const link = join(workspace.agentDir, FILE);
	symlinkSync(join("..", "project", target), link);
	await saveKeys(link, { mode: "keep" });
	expect([lstatSync(link).isSymbolicLink(), JSON.parse(workspace.read(target))]).toEqual([true, { mode: "keep" }]);
});

test("processes that save at once lose no key", async () => {
	const path = join((await testWorkspace()).root, "file.json");
	const script = `const { saveKeys } = await import(${JSON.stringify(join(PACKAGE, "src/config/jsonc.ts"))});
		const [, path, name] = process.argv;
		for (let count = 0; count < 40; count++) await saveKeys(path, { [name + count]: count });`;
	const save = (name) => promisify(execFile)(process.execPath, ["--input-type=module", "-e", script, path, name]);
	await Promise.all(["a", "b", "c"].map(save));
	expect(Object.keys(JSON.parse(readFileSync(path, "utf8")))).toHaveLength(120);
});

test("a save finds its key in another case", async () => {
	const file = await open('{ "Mode": "keep", "OPENING": "core" }');
	await file.save({ mode: undefined, opening: "off" });
	expect([JSON.parse(readFileSync(file.path, "utf8")), file.problems]).toEqual([{ OPENING: "off" }, []]);
});

test("numbers as text, another case and nulls are read as they were meant", () => {
	const clean = {
		roles: { routine: ["a/b:high"] },
		aliases: { sonnet: "routine", fast: "a/b:low" },
		budget: 2.5,
		exemptExtensions: ["pruner"],
		projectAgents: "allow",
	};
	const typed = {
		Roles: { Routine: [" a/b:HIGH", null], plan: null },
		aliases: { Sonnet: "Routine", fast: "a/b:Low ", opus: null },
		budget: " $2.50",
		classifier: null,
		exemptExtensions: "Pruner",
		quota: null,
		project_agents: "Allow",
	};
	expect(parseRoutingConfig(typed)).toEqual({ config: parseRoutingConfig(clean).config, problems: [] });
	expect(parseOptimizerConfig({ mode: "KEEP", opening: "Always Minimal", models: "glm", text: null })).toEqual({
		config: { mode: "keep", opening: "always-minimal", models: ["glm"], text: "" },
		problems: [],
	});
});

async function openRouting(content) {
	const workspace = await testWorkspace({ agentFiles: { "model-routing.json": content } });
	vi.stubEnv("PI_CODING_AGENT_DIR", workspace.agentDir);
	return (await openConfigFiles()).routing;
}

test.each([
	'{ "budget": "five" }',
	'{ "budget": "1,000" }',
	'{ "budget": -1 }',
	'{ "budget": { "usd": 5 } }',
	'{ "budget": $5 }',
	'{ "budget": 5 "roles": {} }',
	'{ "bugdet": 5 }',
	'{ "maxBudget": 5 }',
	'{ "roles": { "routine": "a/b:low", "budget": 5 } }',
])("the budget in %s is unreadable, not absent", async (content) => {
	const { config, problems } = await openRouting(content);
	expect([config.budget, problems.join()]).toEqual(["unreadable", expect.stringContaining("no request is sent")]);
});

test("a broken file names the limits that it loses, and no others", async () => {
	const { config, problems } = await openRouting('{ // "budget": 5\n "quota": { ');
	expect([config.budget, config.hasInvalidPool]).toEqual([undefined, true]);
	expect(problems).toEqual([expect.stringMatching(/line 2.*the quota guard is off$/)]);
	const notText = await openRouting(Buffer.from([0xff, 0xfe]));
	expect(notText.problems).toEqual([expect.stringMatching(/not UTF-8.*guard is off, and no budget is in force$/)]);
});

test("refresh follows edits, and keeps the last settings while the file is broken", async () => {
	const file = await openRouting({ budget: 1 });
	const { config } = file;
	expect([await file.refresh(), file.config === config]).toEqual([false, true]);
	writeFileSync(file.path, '{ "budget": 20 }');
	expect([await file.refresh(), file.config.budget]).toEqual([true, 20]);
	writeFileSync(file.path, '{ "budget": ');
	await file.refresh();
	expect([file.config.budget, file.problems]).toEqual([20, [expect.stringContaining("earlier settings still apply")]]);
	rmSync(file.path);
	await file.refresh();
	expect([file.config.budget, file.problems]).toEqual([undefined, []]);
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
