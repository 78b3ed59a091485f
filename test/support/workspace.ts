import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { startServer } from "./server.ts";

export const PACKAGE = join(import.meta.dirname, "..", "..");
export const PI_PACKAGE =
	process.env.PI_TILLER_TEST_PI ?? join(PACKAGE, "node_modules/@earendil-works/pi-coding-agent");

export const DEEPSEEK = "deepseek/deepseek-flash";
export const OTHER = "acme/worker";

/** A reasoning DeepSeek model, and a model of another family, on each of the three APIs. */
export const APIS = [
	{ api: "Chat Completions", deepseek: DEEPSEEK, other: OTHER },
	{ api: "Anthropic Messages", deepseek: "anthropic-style/deepseek-reasoner", other: "anthropic-style/poet" },
	{ api: "Responses", deepseek: "responses-style/deepseek-reasoner", other: "responses-style/sage" },
];

export function piExample(path) {
	return join(PI_PACKAGE, "examples", "extensions", path);
}

function providersAt(baseUrl) {
	const model = (id, more) => ({
		id,
		reasoning: true,
		thinkingLevelMap: { xhigh: "xhigh", max: "max" },
		contextWindow: 200_000,
		cost: { input: 1, output: 10, cacheRead: 0.1, cacheWrite: 0 },
		...more,
	});
	const provider = (api, models) => ({ baseUrl, apiKey: "scripted", api, models });
	return {
		deepseek: { baseUrl, apiKey: "scripted" },
		acme: provider("openai-completions", [
			model("strong", { cost: { input: 5, output: 25, cacheRead: 0.5, cacheWrite: 0 } }),
			model("worker"),
			model("spare"),
			model("writer"),
			model("team/shared:v2"),
			model("eyes", { input: ["text", "image"] }),
			model("tiny", { reasoning: false, contextWindow: 20_000 }),
		]),
		"anthropic-style": provider("anthropic-messages", [
			model("deepseek-chat", { reasoning: false }),
			model("deepseek-reasoner"),
			model("poet"),
		]),
		"responses-style": provider("openai-responses", [
			model("deepseek-chat", { reasoning: false, compat: { supportsStrictMode: true } }),
			model("deepseek-reasoner"),
			model("sage"),
		]),
	};
}

/**
 * A scratch home with a project, an agent directory and a scripted model behind every provider.
 * `files` and `agentFiles` map paths to text, bytes or JSON; `settings` go into Pi's settings.json.
 */
export async function createWorkspace({ script, files = {}, agentFiles = {}, settings = {} } = {}) {
	const root = realpathSync(mkdtempSync(join(tmpdir(), "pi-tiller-")));
	const server = await startServer(script);
	const [cwd, agentDir] = [join(root, "project"), join(root, "agent")];
	const workspace = {
		root,
		cwd,
		agentDir,
		server,
		requests: server.requests,
		/** Nothing of the caller's but PATH, so that no real credentials or settings are found. */
		env: {
			PATH: process.env.PATH,
			HOME: root,
			PI_CODING_AGENT_DIR: agentDir,
			PI_OFFLINE: "1",
			PI_TELEMETRY: "0",
		},
		write: (path, content) => put(join(cwd, path), content),
		writeAgentFile: (path, content) => put(join(agentDir, path), content),
		read: (path) => readFileSync(join(cwd, path), "utf8"),
		readAgentFile: (path) => readFileSync(join(agentDir, path), "utf8"),
		/** Writes an extension and returns its path. `body` is that of its factory, with `pi` in scope. */
		extension: (name, body) => put(join(root, `${name}.ts`), `export default function (pi) {\n${body}\n}\n`),
		dispose() {
			server.close();
			rmSync(root, { recursive: true, force: true, maxRetries: 3 });
		},
	};
	mkdirSync(cwd);
	workspace.writeAgentFile("models.json", { providers: providersAt(server.url) });
	workspace.writeAgentFile("settings.json", { retry: { baseDelayMs: 1 }, ...settings });
	for (const [path, content] of Object.entries(files)) workspace.write(path, content);
	for (const [path, content] of Object.entries(agentFiles)) workspace.writeAgentFile(path, content);
	return workspace;
}

function put(path, content) {
	mkdirSync(dirname(path), { recursive: true });
	writeFileSync(path, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content));
	return path;
}
