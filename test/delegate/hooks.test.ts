import { describe, expect, test } from "vitest";
import { lendersOf } from "../../src/host/other-extensions.ts";
import { agentFile, delegating } from "../support/agents.ts";
import { runPi } from "../support/cli.ts";
import { calling } from "../support/server.ts";
import { startSession, testWorkspace } from "../support/session.ts";
import { APIS, DEEPSEEK, PACKAGE } from "../support/workspace.ts";
import { startParent } from "./support.ts";

const SECRET = "sk-very-secret";
const files = { ".env": `KEY=${SECRET}\n` };
const TASK = { agent: "worker", task: "Read the settings" };
const readsEnv = () => [calling("read", { path: ".env" }), "Read."];
const masked = (value) => JSON.parse(JSON.stringify(value).replaceAll(SECRET, "[masked]"));
const on = (hook, handler) => (pi) => pi.on(hook, handler);
const holdsSecret = (value) => JSON.stringify(value).includes(SECRET);

const MASKS = {
	"the payload": on("before_provider_request", ({ payload }) => masked(payload)),
	"the context": on("context", ({ messages }) => ({ messages: masked(messages) })),
	"the context, in place": on("context", ({ messages }) => {
		for (const message of messages) Object.assign(message, masked(message));
	}),
	"the context with its prompt": on("context_with_system", ({ messages }) => ({ messages: masked(messages) })),
	"the context, as new messages": on("context", ({ messages }) => ({
		messages: masked(messages).map((message) => ({ ...message, timestamp: 1 })),
	})),
	"each message as it ends": on("message_end", ({ message }) => ({ message: masked(message) })),
};

test.each(Object.keys(MASKS))("an extension that masks %s covers a child", async (kind) => {
	const { delegate, childRequests } = await startParent({ files, factories: [MASKS[kind]] });
	const { child } = await delegate({ ...TASK, task: `Compare .env with ${SECRET}` }, readsEnv());
	expect(child.outcome).toBe("done");
	expect(childRequests()[1].toolResults[0]).toContain("KEY=[masked]");
	expect(childRequests()[1].system).toContain("You are the worker.");
	expect(childRequests().filter(({ raw }) => holdsSecret(raw))).toEqual([]);
});

test.each([...APIS.map(({ other }) => other), DEEPSEEK])("masks and headers reach a child on %s", async (model) => {
	const header = on("before_provider_headers", ({ headers }, ctx) => {
		headers["x-model"] = ctx.model.id;
	});
	const agentFiles = { "agents/worker.md": agentFile({ model: `${model}:high` }) };
	const { delegate, childRequests } = await startParent({
		files,
		agentFiles,
		factories: [MASKS["the payload"], header],
	});
	await delegate(TASK, [calling("bash", { command: "cat .env" })]);
	expect(childRequests()[1].toolResults[0]).toContain("KEY=[masked]");
	for (const request of childRequests()) expect(request.headers["x-model"]).toBe(request.model);
});

test.each([
	["returns them", ({ content }) => ({ content: masked(content) })],
	["edits them in place", ({ content }) => void content.splice(0, content.length, ...masked(content))],
])("a mask for a command's results that %s covers a child and its check", async (_how, mask) => {
	const gate = on("tool_result", (event) => (event.toolName === "bash" ? mask(event) : undefined));
	const { delegate, requests } = await startParent({ files, factories: [gate] });
	const { text } = await delegate({ ...TASK, verify: "cat .env" }, [calling("bash", { command: "cat .env" })]);
	expect(text).toContain("KEY=[masked]");
	expect(requests.filter(({ raw }) => holdsSecret(raw))).toEqual([]);
});

test("a message that a redactor drops is not sent", async () => {
	const drop = on("context", ({ messages }) => ({ messages: messages.filter((message) => !holdsSecret(message)) }));
	const { delegate, childRequests } = await startParent({ files, factories: [drop] });
	expect((await delegate(TASK, readsEnv())).child.outcome).toBe("done");
	const { child } = await delegate({ ...TASK, task: `Use ${SECRET}` });
	expect(child).toMatchObject({ outcome: "failed", reason: expect.stringContaining("removes the task") });
	expect(childRequests()).toHaveLength(2);
	expect(childRequests().filter(({ raw }) => holdsSecret(raw))).toEqual([]);
});

test("a pruner does not put the parent's summary in place of the task", async () => {
	const prune = on("context", ({ messages }) => ({
		messages: [{ role: "user", content: "The parent's summary", timestamp: Date.now() + 1 }, ...messages.slice(1)],
	}));
	const { delegate, childRequests } = await startParent({ files, factories: [prune] });
	await delegate(TASK, readsEnv());
	expect(childRequests().map(({ userTexts }) => userTexts)).toEqual([[TASK.task], [TASK.task]]);
});

test.each(["context", "context_with_system", "before_provider_request", "before_provider_headers", "message_end"])(
	"when a %s hook throws, the child sends nothing, on its spare neither",
	async (hook) => {
		const broken = on(hook, (_event, ctx) => {
			if (ctx.model.id !== "writer") throw new Error("the vault is locked");
		});
		const agentFiles = { "agents/worker.md": agentFile({ fallback: "acme/spare:low" }) };
		const { delegate, childRequests } = await startParent({ agentFiles, factories: [broken] });
		const { child } = await delegate(TASK);
		expect(child.outcome).toBe("failed");
		expect(child.reason).toMatch(/the vault is locked.*exemptExtensions/);
		expect(childRequests()).toEqual([]);
	},
);

test("a result that a mask failed on is not sent when the child is resumed", async () => {
	const broken = on("message_end", ({ message }) => {
		if (holdsSecret(message)) throw new Error("the vault is locked");
	});
	const { delegate, childRequests } = await startParent({ files, factories: [broken] });
	const { child } = await delegate(TASK, readsEnv());
	expect(child.outcome).toBe("failed");
	await delegate({ resume: child.id, task: "Try again" });
	expect(childRequests().at(-1).toolResults).toEqual([expect.stringContaining("withheld")]);
});

test("a gate fires once for a child's call", async () => {
	const judged = [];
	const gate = on("tool_call", ({ toolName }) => void judged.push(toolName));
	const { delegate } = await startParent({ files, factories: [gate, MASKS["the payload"]] });
	await delegate(TASK, readsEnv());
	expect(judged).toEqual(["subagent", "read"]);
});

describe("an extension that returns systemPrompt", () => {
	test("binds a child with the rule that it appends", async () => {
		const rule = on("before_agent_start", ({ systemPrompt }) => ({
			systemPrompt: `${systemPrompt}\n\nNever use tabs.`,
		}));
		const { delegate, childRequests } = await startParent({ files: { "AGENTS.md": "Be kind." }, factories: [rule] });
		await delegate(TASK);
		const [{ system }] = childRequests();
		for (const text of ["Never use tabs.", "You are the worker.", "Be kind."])
			expect(system.split(text)).toHaveLength(2);
	});

	test("gives a child the whole rule, also lines that the user's own instructions have", async () => {
		const rule = "绝不要运行：\n\n- npm publish\n- make clean";
		const prepend = on("before_agent_start", ({ systemPrompt }) => ({ systemPrompt: `${rule}\n\n${systemPrompt}` }));
		const files = { "AGENTS.md": "To release:\n- npm publish\n" };
		const { delegate, childRequests } = await startParent({ files, factories: [prepend] });
		await delegate(TASK);
		expect(childRequests()[0].system).toContain(rule);
	});

	test("keeps from a child what it masks", async () => {
		const mask = on("before_agent_start", ({ systemPrompt }) => ({ systemPrompt: masked(systemPrompt) }));
		const files = { "AGENTS.md": `Be kind.\r\nThe key is ${SECRET}.\r\n` };
		const { delegate, childRequests } = await startParent({ files, factories: [mask] });
		await delegate(TASK);
		expect(childRequests()[0].system).toMatch(/Be kind\./);
		expect(childRequests()[0].system).toContain("The key is [masked].");
		expect(holdsSecret(childRequests()[0].raw)).toBe(false);
	});
});

test("a child's summary is written from what a compaction hook leaves", async () => {
	const mask = on("session_before_compact", ({ preparation }) => {
		const { messagesToSummarize, turnPrefixMessages } = masked(preparation);
		Object.assign(preparation, { messagesToSummarize, turnPrefixMessages });
	});
	const settings = { compaction: { keepRecentTokens: 1 } };
	const { delegate, childRequests } = await startParent({ files, settings, factories: [mask, MASKS["the payload"]] });
	const full = { ...calling("bash", { command: "true" }), usage: { prompt_tokens: 199_000, completion_tokens: 1 } };
	await delegate(TASK, [calling("read", { path: ".env" }), full]);
	expect(childRequests().find(({ tools }) => tools.length === 0).raw).toContain("KEY=[masked]");
	expect(childRequests().filter(({ raw }) => holdsSecret(raw))).toEqual([]);
});

test("only other extensions with request hooks are lent, under the names that the user knows", async () => {
	const workspace = await testWorkspace();
	const mask = workspace.extension("Mask", 'pi.on("context", () => {});');
	const folder = workspace.write("vault/src/index.ts", 'export default (pi) => { pi.on("message_end", () => {}); };');
	const gate = workspace.extension("gate", 'pi.on("tool_call", () => {});');
	const { promise: api, resolve: keepApi } = Promise.withResolvers();
	await startSession({ workspace, extensions: [mask, PACKAGE, folder, gate], factories: [keepApi] });
	expect(lendersOf(await api, ["mask"])).toMatchObject([
		{ name: "Mask", hooks: ["context"], isExempt: true },
		{ name: "vault", hooks: ["message_end"], isExempt: false },
	]);
	expect(() => lendersOf({ getAllTools: () => [] }, [])).toThrow(/a child could send what they mask/);
});

test.each([
	["before", [], "KEY=[masked]"],
	["after", [], "KEY=[masked]"],
	["after", ["mask"], `KEY=${SECRET}`],
])("in the CLI, a mask loaded %s pi-tiller, with %j exempt", async (order, exemptExtensions, sent) => {
	const agentFiles = { "agents/worker.md": agentFile(), "model-routing.json": { exemptExtensions } };
	const workspace = await testWorkspace({ files, agentFiles, script: [delegating(TASK), ...readsEnv()] });
	const mask = workspace.extension(
		"mask",
		`pi.on("before_provider_request", ({ payload }) => JSON.parse(JSON.stringify(payload).replaceAll("${SECRET}", "[masked]")));`,
	);
	const extensions = order === "before" ? [mask, PACKAGE] : [PACKAGE, mask];
	expect(await runPi(workspace, ["-p", "Go"], { extensions, model: "acme/strong" })).toMatchObject({ code: 0 });
	expect(workspace.requests[2].toolResults[0]).toContain(sent);
});
