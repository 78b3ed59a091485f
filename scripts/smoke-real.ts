// Checks the opening against a real endpoint, with the user's own Pi credentials, in a scratch project.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import {
	existsSync,
	mkdirSync,
	mkdtempSync,
	readdirSync,
	readFileSync,
	rmSync,
	symlinkSync,
	writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { getAgentDir, ModelRuntime } from "@earendil-works/pi-coding-agent";
import { formatModelId } from "../src/config/model-ref.ts";
import { promptTokens } from "../src/models/usage.ts";
import { guidanceFor } from "../src/opening/wording.ts";
import { PI_CLI } from "../test/support/cli.ts";
import { isMinimal } from "../test/support/dsh.ts";
import { readBody } from "../test/support/server.ts";
import { PACKAGE } from "../test/support/workspace.ts";

/** A bare command, so its band is weak and the guidance applies. */
const TASK = "Run `cat word.txt` with the bash tool.";

const { PI_AGENT_DIR = getAgentDir(), PI_SMOKE_MODEL, PI_SMOKE_OTHER_MODEL } = process.env;
const authPath = resolve(process.env.PI_AUTH_PATH ?? join(PI_AGENT_DIR, "auth.json"));
const modelsPath = resolve(process.env.PI_MODELS_PATH ?? join(PI_AGENT_DIR, "models.json"));

const root = mkdtempSync(join(tmpdir(), "pi-tiller-smoke-"));
const [cwd, agentDir] = [join(root, "project"), join(root, "agent")];
const word = randomUUID();

/** Links and not copies, so that a login that Pi refreshes stays valid for the user. */
function setUp() {
	for (const folder of [cwd, agentDir]) mkdirSync(folder);
	if (existsSync(authPath)) symlinkSync(authPath, join(agentDir, "auth.json"));
	if (existsSync(modelsPath)) symlinkSync(modelsPath, join(agentDir, "models.json"));
	writeFileSync(join(cwd, "word.txt"), word);
}

/** The cheapest of each kind. With no other model at hand, DeepSeek itself is run as one that does not match. */
async function chooseModels() {
	const runtime = await ModelRuntime.create({
		authPath: join(agentDir, "auth.json"),
		modelsPath: join(agentDir, "models.json"),
	});
	const names = (await runtime.getAvailable()).toSorted((a, b) => a.cost.output - b.cost.output).map(formatModelId);
	const model =
		PI_SMOKE_MODEL ??
		names.find((name) => name.startsWith("deepseek/")) ??
		names.find((name) => /deepseek/i.test(name));
	if (!model) {
		throw new Error(
			`No DeepSeek model has credentials in ${authPath}, ${modelsPath} or the environment. Set PI_AGENT_DIR, or PI_AUTH_PATH and PI_MODELS_PATH.`,
		);
	}
	return { model, other: PI_SMOKE_OTHER_MODEL ?? names.find((name) => !/deepseek/i.test(name)) ?? model };
}

async function run(model, prompt, models) {
	const dump = join(agentDir, "pi-dsh-optimizer-dump");
	rmSync(dump, { recursive: true, force: true });
	writeFileSync(join(agentDir, "pi-dsh-optimizer.json"), JSON.stringify({ models }));
	const env = { ...process.env, PI_CODING_AGENT_DIR: agentDir, PI_DSH_OPTIMIZER_DUMP: "1" };
	const flags = [
		"-e",
		PACKAGE,
		"--model",
		model,
		"--no-session",
		"--no-context-files",
		"--no-skills",
		"--mode",
		"json",
	];
	const pi = spawn(process.execPath, [PI_CLI, ...flags, prompt], {
		cwd,
		env,
		stdio: ["ignore", "pipe", "pipe"],
		timeout: 300_000,
	});
	const [stdout, stderr] = await Promise.all([text(pi.stdout), text(pi.stderr), once(pi, "close")]);
	const events = stdout.split("\n").flatMap((line) => (line.startsWith("{") ? [JSON.parse(line)] : []));
	const messages = events.filter(({ type }) => type === "message_end").map(({ message }) => message);
	const replies = messages.filter(({ role }) => role === "assistant");
	const failure = replies.length > 0 ? replies.at(-1).errorMessage : stderr || "no reply";
	if (failure) throw new Error(`${model} did not answer: ${failure}`);
	const requests = readdirSync(dump).map((name) => readBody(readFileSync(join(dump, name), "utf8")));
	return { requests, replies, results: messages.filter(({ role }) => role === "toolResult") };
}

async function smoke() {
	setUp();
	const { model, other } = await chooseModels();
	const { requests, replies, results } = await run(model, TASK, [model]);
	const [untouched] = (await run(other, "Say hello.", ["no model has this name"])).requests;
	const lifted = requests.find((request) => !isMinimal(request));
	const checks = {
		[`${model}: the first request is DSH minimal`]: isMinimal(requests[0]),
		"a real tool call ran": JSON.stringify(results).includes(word),
		"Pi's tools are back": lifted?.tools.join() === "read,bash,edit,write,pi_dsh_status",
		"the first lifted request ends with the guidance": lifted?.last.includes(guidanceFor("simple")),
		[`${other}, not matching, gets Pi's own request`]:
			untouched.raw.includes("<docs>") && !/pi_dsh_status|str_replace_editor|<approach>|we need to/.test(untouched.raw),
	};
	for (const [check, passed] of Object.entries(checks)) console.log(`${passed ? "ok    " : "FAILED"} ${check}`);
	for (const [index, { usage }] of replies.entries()) {
		console.log(`request ${index + 1}: ${usage.cacheRead} of ${promptTokens(usage)} prompt tokens were cache hits`);
	}
	return Object.values(checks).every(Boolean);
}

try {
	process.exitCode = (await smoke()) ? 0 : 1;
} catch (error) {
	console.error(error.message);
	process.exitCode = 1;
} finally {
	rmSync(root, { recursive: true, force: true });
}
