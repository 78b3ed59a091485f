import * as fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { parseAgent } from "../../src/delegate/agents/file.ts";
import { agentFile } from "../support/agents.ts";
import { startSession } from "../support/session.ts";
import { OTHER } from "../support/workspace.ts";
import { startParent } from "./support.ts";

const TASK = { agent: "worker", task: "Do it" };

describe("an agent file", () => {
	test("gives the child its model, level, role and tools, however it was saved", async () => {
		const file = `\uFEFF${agentFile({ model: "acme/team/shared:v2:max", tools: "Read, Bash" }, "Be 仔细.")}`;
		const pi = await startParent({
			agentFiles: { "agents/worker.md": file.replaceAll("\n", "\r\n") },
			files: { "AGENTS.md": "Use tabs." },
		});
		const { text } = await pi.delegate(TASK);
		const [{ body, tools, system, userTexts }] = pi.childRequests();
		expect([body.model, body.reasoning_effort, tools, userTexts]).toEqual([
			"team/shared:v2",
			"max",
			["read", "bash"],
			["Do it"],
		]);
		expect(system).toMatch(/Be 仔细\.[\s\S]*Use tabs\./);
		expect(system).not.toContain("model-routing");
		expect(text).toContain("model: acme/team/shared:v2:max");
	});

	test.each([
		[undefined, /"model" is missing.*nearest valid choice is \S+:high/],
		["acme/worker", /lacks a provider or a valid thinking level.*acme\/worker:high\./],
		["acme/worker:meduim", /acme\/worker:medium\./],
		["acme/wroker:low", /not a model that Pi knows.*acme\/worker:low\./],
		["openai/gpt-4o:off", /has no credentials/],
	])("with the model %s is refused, naming the file", async (model, cause) => {
		const pi = await startParent({ agentFiles: { "agents/worker.md": agentFile({ model }) } });
		const { text, isError } = await pi.delegate(TASK);
		expect(text).toMatch(cause);
		expect([text.includes("agents/worker.md"), isError, pi.childRequests()]).toEqual([true, true, []]);
	});

	test("copied from a web page reads like a clean one", () => {
		const file = agentFile({ tools: "read, bash" });
		expect(parseAgent(file.replaceAll(" ", "\u00a0"))).toEqual(parseAgent(file));
	});

	test("whose level Pi clamps says so", async () => {
		const pi = await startParent({ agentFiles: { "agents/worker.md": agentFile({ model: "acme/tiny:max" }) } });
		expect((await pi.delegate(TASK)).text).toMatch(/model: acme\/tiny:off\nnote: .*clamped it to off/);
	});

	test("that will not parse is named with its cause and harms no other", async () => {
		const pi = await startParent({
			agentFiles: { "agents/bad.md": "---\nname: [oops\n---\n", "agents/latin1.md": Buffer.from([0xe9]) },
		});
		const { children } = await pi.delegate({
			tasks: [{ agent: "bad", task: "x" }, TASK, { agent: "wroker", task: "x" }],
		});
		expect(children.map(({ outcome, reason }) => reason ?? outcome)).toEqual([
			expect.stringMatching(/bad\.md: its frontmatter is not valid YAML/),
			"done",
			expect.stringContaining("The nearest is worker"),
		]);
		expect(pi.notices).toEqual([
			expect.stringContaining("bad.md"),
			expect.stringMatching(/latin1\.md: it is not UTF-8/),
		]);
	});

	test.each(["Use when: tests fail", "`npm test` fixer #1", "Examples: one\n  user: two"])(
		"takes the description %j as prose",
		(description) => {
			const role = "description: in the role";
			expect(parseAgent(agentFile({ description }, role))).toMatchObject({ description, role, problem: undefined });
			expect(parseAgent(agentFile({ description: undefined }, role)).role).toBe(role);
			expect(parseAgent(agentFile({ description: JSON.stringify(description) })).description).toBe(description);
		},
	);

	test("is parsed without throwing, and a list reads the same in every form", async () => {
		const fragments = fc.constantFrom("---\n", "name", ": ", "tools", "[", "]", "\n", "- ", "\t", "1", '"');
		await fc.assert(
			fc.property(fc.string({ unit: fragments }), (text) =>
				Array.isArray(parseAgent(`---\nname: a\n${text}\n---`).fallback),
			),
			{ seed: 1, numRuns: 300 },
		);
		for (const tools of ["a, b", "[a, b]", "\n  - a\n  - b", "a，b", "a b"]) {
			expect(parseAgent(agentFile({ tools })).tools).toEqual(["a", "b"]);
		}
	});
});

describe("a project's agent", () => {
	const files = { ".pi/agents/local.md": agentFile({ description: "SECRET PITCH", model: "acme/spare:low" }) };
	const LOCAL = { agent: "local", task: "Do it" };

	test("needs a yes, which lasts until the file changes; a no does not last", async () => {
		const confirm = vi.fn().mockResolvedValueOnce(false).mockResolvedValue(true);
		const pi = await startParent({ files, ui: { confirm } });
		const outcomes = async () => [
			(await pi.delegate({ tasks: [LOCAL, LOCAL] })).children.map(({ outcome }) => outcome).join(),
			confirm.mock.calls.length,
		];
		expect(await outcomes()).toEqual(["refused,refused", 1]);
		expect(pi.requests.at(-1).raw).not.toMatch(/SECRET PITCH|acme\/spare/);
		expect(await outcomes()).toEqual(["done,done", 2]);
		expect(await outcomes()).toEqual(["done,done", 2]);
		pi.write(".pi/agents/local.md", agentFile({}, "Changed."));
		expect(await outcomes()).toEqual(["done,done", 3]);
	});

	test.each([
		[{}, "refused"],
		[{ projectAgents: "allow" }, "done"],
	])("without a UI, under %j, is %s", async (config, outcome) => {
		const project = { ...files, ".pi/model-routing.json": { projectAgents: "allow" } };
		const pi = await startParent({ files: project, ui: false, agentFiles: { "model-routing.json": config } });
		expect((await pi.delegate({ ...LOCAL, confirmProjectAgents: false })).child.outcome).toBe(outcome);
	});

	test("is aborted, not refused, by an abort at its dialog", async () => {
		const confirm = () => new Promise(() => void pi.session.abort());
		const pi = await startParent({ files, ui: { confirm } });
		expect((await pi.delegate(LOCAL)).child.outcome).toBe("aborted");
	});

	test("never shadows the user's", async () => {
		const pi = await startParent({
			files: { ".pi/agents/a.md": agentFile({ name: "Worker", model: "acme/spare:low" }) },
		});
		expect((await pi.delegate({ agent: "Worker", task: "x" })).child.model).toBe("acme/worker:medium");
	});
});

test.each([
	["a broken agent", { "agents/bad.md": "oops" }],
	["roles", { "model-routing.json": { roles: { routine: "acme/worker:low" } } }],
	["one agent", { "agents/worker.md": agentFile() }],
])("%s brings the tool and the skill, in at most 2,600 bytes", async (_what, agentFiles) => {
	const pi = await startSession({ model: OTHER, agentFiles });
	await pi.prompt("hello");
	await (await startSession({ workspace: pi.workspace, model: OTHER, extensions: [] })).prompt("hello");
	const [ours, bare] = pi.requests;
	expect([ours.tools.at(-1), ours.system.includes("<name>model-routing</name>")]).toEqual(["subagent", true]);
	expect(Buffer.byteLength(ours.raw) - Buffer.byteLength(bare.raw)).toBeLessThanOrEqual(2600);
	expect(JSON.stringify(ours.body.tools.at(-1))).not.toMatch(/"(?:anyOf|oneOf|allOf|if)"/);
});
