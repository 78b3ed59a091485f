// Runs one list of models through tiller/auto or through a child, so that each test covers both.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, vi } from "vitest";
import { agentFile, delegating } from "../support/agents.ts";
import { startRpc } from "../support/cli.ts";
import { startSession, testWorkspace } from "../support/session.ts";

export const SIDES = ["tiller/auto", "a child"];
export const WORKER = "acme/worker:medium";
export const SPARE = "acme/spare:high";
export const TASK = "Fix the typo in utils.ts";
export const PNG = Buffer.from(
	"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
	"base64",
);

const PARENT = "writer";

/** Points providers at the scripted server, unless they name another. */
export function addProviders(workspace, added = {}) {
	const { providers } = JSON.parse(workspace.readAgentFile("models.json"));
	for (const [id, provider] of Object.entries(added)) {
		providers[id] = { baseUrl: workspace.server.url, apiKey: "scripted", ...provider };
	}
	workspace.writeAgentFile("models.json", { providers });
}

/**
 * `run(replies)` sends one task. `replies` has a list of replies, or a function, for each model id.
 * It resolves to the models asked, whether the task finished, and what was said about its models.
 * With `inCli`, Pi is the real CLI in RPC mode, and not a session in this process.
 */
export async function startSide(side, list, { config, providers, inCli, ...options } = {}) {
	const isAuto = side === "tiller/auto";
	const agentFiles = {
		"model-routing.json": { ...(isAuto && { roles: { routine: list } }), ...config },
		"agents/worker.md": agentFile({ model: list[0], fallback: list.slice(1).join(", ") || undefined }),
		...options.agentFiles,
	};
	const workspace = await testWorkspace({ ...options, agentFiles });
	addProviders(workspace, providers);
	const model = isAuto ? side : `acme/${PARENT}`;
	const pi = await (inCli ? startCli(workspace, model) : startInProcess({ ...options, workspace, model }));

	async function run(replies = {}, task = TASK) {
		const [requestsBefore, noticesBefore] = [workspace.requests.length, pi.notices().length];
		const parent = [delegating({ agent: "worker", task })];
		workspace.server.script = (request) => {
			if (request.model === PARENT) return parent.shift() ?? "Noted.";
			const script = replies[request.model];
			return typeof script === "function" ? script(request) : (script?.shift() ?? "Done.");
		};
		await pi.prompt(task);
		const requests = workspace.requests.slice(requestsBefore).filter(({ model }) => model && model !== PARENT);
		const asked = requests.map(({ model }) => model);
		const messages = await pi.messages();
		if (!isAuto) {
			const { isError, content } = messages.findLast(({ role }) => role === "toolResult");
			return { requests, asked, isDone: !isError, said: content[0].text, lines: [] };
		}
		const notices = pi.notices().slice(noticesBefore);
		const lines = notices.filter((text) => text.includes("takes over")).map((text) => text.replace("tiller: ", ""));
		const { stopReason, errorMessage = "" } = messages.at(-1);
		return { requests, asked, isDone: stopReason === "stop", said: [...notices, errorMessage].join("\n"), lines };
	}
	return { ...workspace, ...pi, run };
}

async function startInProcess(options) {
	const { session, prompt, notices } = await startSession(options);
	return { session, prompt, notices: () => notices, messages: () => session.messages };
}

export function startCli(workspace, model, args = []) {
	const pi = startRpc(workspace, args, { model });
	onTestFinished(pi.stop);
	return { ...pi, messages: async () => (await pi.send({ type: "get_messages" })).data.messages };
}

export function passTime(seconds) {
	vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + seconds * 1000 });
	onTestFinished(() => void vi.useRealTimers());
}

/** Codex's backend. It answers a WebSocket with `events` if given any, and HTTP with a bare 503. */
export async function startCodex(events) {
	const codex = { requests: 0 };
	const sockets = new Set();
	const server = createServer((_request, response) => {
		codex.requests++;
		response.writeHead(503).end(JSON.stringify({ detail: "We could not take your request." }));
	});
	server.on("upgrade", ({ headers }, socket) => {
		if (!events) return socket.end("HTTP/1.1 404 Not Found\r\n\r\n");
		sockets.add(socket);
		const accept = createHash("sha1").update(`${headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`);
		const upgrade = `Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept.digest("base64")}`;
		socket.on("error", () => {}).write(`HTTP/1.1 101 Switching Protocols\r\n${upgrade}\r\n\r\n`);
		socket.once("data", () => {
			codex.requests++;
			for (const body of events.map((event) => Buffer.from(JSON.stringify(event).padEnd(126)))) {
				socket.write(Buffer.concat([Buffer.from([0x81, 126, body.length >> 8, body.length & 255]), body]));
			}
		});
	});
	await once(server.listen(0, "127.0.0.1"), "listening");
	onTestFinished(() => {
		for (const socket of sockets) socket.destroy();
		server.close().closeAllConnections();
	});
	const claims = btoa(JSON.stringify({ "https://api.openai.com/auth": { chatgpt_account_id: "scripted" } }));
	const baseUrl = `http://127.0.0.1:${server.address().port}`;
	codex.provider = { baseUrl, apiKey: `a.${claims}.c`, api: "openai-codex-responses", models: [{ id: "gpt" }] };
	return codex;
}

/** Agent files that add a provider, `plan`, whose login has expired and cannot be refreshed. */
export const EXPIRED_LOGIN = {
	"auth.json": { plan: { type: "oauth", access: "old", refresh: "old", expires: 1 } },
	"extensions/plan.ts": `export default (pi) => pi.registerProvider("plan", {
		baseUrl: JSON.parse(require("node:fs").readFileSync(__dirname + "/../models.json")).providers.acme.baseUrl,
		api: "anthropic-messages",
		models: [{ id: "claude", name: "Claude", input: ["text"], contextWindow: 200000, maxTokens: 8000, cost: {} }],
		oauth: {
			name: "Plan",
			login: () => Promise.reject(new Error("not scripted")),
			refreshToken: () => Promise.reject(new Error('400 {"error": "invalid_grant"}')),
			getApiKey: ({ access }) => access,
		},
	});`,
};

/** A move that waited for Pi's retry would outlast the test. */
export const SLOW_RETRY = { retry: { baseDelayMs: 600_000, maxAgentDelayMs: 600_000, provider: { maxRetries: 2 } } };

export const frame = (data) => `data: ${JSON.stringify(data)}\n\n`;

/** The task finished, and its reader was told the cause: under tiller/auto, in one short line. */
export function expectMoved(side, { isDone, said, lines }, cause) {
	expect([isDone, said]).toEqual([true, expect.stringMatching(cause)]);
	expect(said).not.toMatch(/[{}]/);
	if (side === "tiller/auto") expect(lines).toEqual([expect.stringMatching(/^.{20,70}$/)]);
}
