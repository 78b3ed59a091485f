// A stdio MCP server with one tool. It connects once the file `connect` exists, and a call ends once `finish` does.
import { existsSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

async function until(file) {
	while (!existsSync(file)) await sleep(20);
}

const methods = {
	async initialize({ protocolVersion }) {
		await until("connect");
		return { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "db", version: "1" } };
	},
	"tools/list": () => ({ tools: [{ name: "count-rows", inputSchema: { type: "object", properties: {} } }] }),
	async "tools/call"() {
		writeFileSync("called", "");
		await until("finish");
		return { content: [{ type: "text", text: "3 rows" }] };
	},
};

createInterface({ input: process.stdin })
	.on("line", async (line) => {
		const { id, method, params } = JSON.parse(line);
		if (id === undefined) return;
		process.stdout.write(
			`${JSON.stringify({ jsonrpc: "2.0", id, result: (await methods[method]?.(params)) ?? {} })}\n`,
		);
	})
	.on("close", () => process.exit());
