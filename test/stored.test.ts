import { SessionManager } from "@earendil-works/pi-coding-agent";
import { expect, test } from "vitest";
import { isMinimal } from "./support/dsh.ts";
import { startSession, testWorkspace } from "./support/session.ts";

// Entries as release 0.1.0 writes them. A later release must read them as they stand here.
const ROUTE = {
	role: "routine",
	why: 'verb "fix"',
	hasImage: false,
	pinned: true,
	model: { provider: "deepseek", id: "deepseek-flash", thinking: "high" },
	listed: "deepseek/deepseek-flash:high",
	passedOver: [],
};
const ENTRIES = [
	["tiller-note", { kind: "loop", text: "the reasoning was looping" }],
	["tiller-band", { control: "react" }],
	["tiller-pin", { role: "routine" }],
	["tiller-always-minimal", { held: true }],
	["pi.virtual-model-state", { provider: "tiller", modelId: "auto", state: ROUTE }],
	["tiller-input", { origin: "extension", timestamp: 1 }],
];

test("a session stored by 0.1.0 opens whole", async () => {
	const workspace = await testWorkspace({
		agentFiles: {
			"pi-dsh-optimizer.json": { opening: "always-minimal" },
			"model-routing.json": { roles: { routine: ROUTE.listed, plan: "acme/strong:max" } },
		},
	});
	const sessionManager = SessionManager.inMemory(workspace.cwd);
	for (const [type, data] of ENTRIES) sessionManager.appendCustomEntry(type, data);
	sessionManager.appendMessage({ role: "user", content: "Fix the crash", timestamp: 1 });
	const amounts = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
	const usage = { ...amounts, input: 10, totalTokens: 10, cost: { ...amounts, total: 0.5 } };
	const author = { api: "openai-completions", provider: "deepseek", model: "deepseek-flash" };
	const calls = [{ type: "toolCall", id: "1", name: "subagent", arguments: {} }];
	sessionManager.appendMessage({
		role: "assistant",
		...author,
		content: calls,
		usage,
		stopReason: "toolUse",
		timestamp: 2,
	});
	const details = { children: [{ id: "worker-1", agent: "worker", outcome: "done", usage: { "acme/worker": usage } }] };
	sessionManager.appendMessage({
		role: "toolResult",
		toolCallId: "1",
		toolName: "subagent",
		content: [],
		details,
		timestamp: 3,
	});

	const pi = await startSession({ workspace, sessionManager, model: "tiller/auto" });
	for (const text of ["/router status", "/tiller status", "Plan the migration to Postgres"]) await pi.prompt(text);
	expect(pi.notices[0]).toContain("control=react activeBand=react complexity=pending tools=core");
	expect(pi.notices[1]).toMatch(/routine: verb "fix"[\s\S]*\(pinned\)[\s\S]*loops: 1[\s\S]*\$0\.5000.*acme\/worker/);
	expect(pi.requests.map(isMinimal)).toEqual([true]);
});
