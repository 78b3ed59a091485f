import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { agentFile, delegating } from "../support/agents.ts";
import { startRpc } from "../support/cli.ts";
import { calling } from "../support/server.ts";
import { testWorkspace } from "../support/session.ts";

const SERVER = { command: process.execPath, args: [fileURLToPath(new URL("./mcp-server.ts", import.meta.url))] };

async function startWithServer(tools) {
	const agentFiles = {
		"mcp.json": { mcpServers: { "my-db": SERVER } },
		"agents/db.md": agentFile({ tools, model: "acme/spare:low" }),
		"agents/worker.md": agentFile(),
	};
	const workspace = await testWorkspace({ agentFiles });
	const rpc = startRpc(workspace, [], { model: "acme/writer" });
	onTestFinished(() => rpc.stop());
	const isResult = ({ type, toolName }) => type === "tool_execution_end" && toolName === "subagent";
	return { workspace, rpc, children: () => rpc.events.find(isResult).result.details.children };
}

test.each(["mcp__my-db__count-rows", "mcp__*"])(
	"%s waits for its server, and a slow call holds up no sibling",
	async (tools) => {
		const { workspace, rpc, children } = await startWithServer(tools);
		const replies = {
			writer: () => delegating({ tasks: ["db", "worker"].map((agent) => ({ agent, task: "Go" })), timeout: 20 }),
			spare: () => calling("mcp__my_db__count_rows"),
			async worker() {
				workspace.write("connect", "");
				await vi.waitUntil(() => existsSync(join(workspace.cwd, "called")), { timeout: 20_000 });
				return calling("write", { path: "finish", content: "" });
			},
		};
		workspace.server.script = ({ model, toolResults }) => toolResults[0] ?? replies[model]();
		await rpc.prompt("Go");
		expect(children()).toMatchObject([{ outcome: "done", answer: "3 rows" }, { outcome: "done" }]);
	},
);

test("a timeout ends the wait for a server", async () => {
	const { workspace, rpc, children } = await startWithServer("mcp__my_db__*");
	workspace.server.script.push(delegating({ agent: "db", task: "Go", timeout: 0.2 }));
	await rpc.prompt("Go");
	expect(children()).toMatchObject([{ reason: "timed out after 0.2 s" }]);
});
