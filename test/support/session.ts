import { join } from "node:path";
import {
	createAgentSession,
	DefaultResourceLoader,
	initTheme,
	ModelRuntime,
	SessionManager,
	SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { expect, onTestFinished, vi } from "vitest";
import { notesIn } from "../../src/ui/notes.ts";
import { createWorkspace, DEEPSEEK, PACKAGE } from "./workspace.ts";

/** A workspace that is removed when the test ends. */
export async function testWorkspace(options) {
	const workspace = await createWorkspace(options);
	onTestFinished(() => workspace.dispose());
	return workspace;
}

/**
 * A real AgentSession in a new workspace (or in `options.workspace`), with this package loaded by Pi's own loader.
 * Beside the workspace's options: `model`, `tools`, `extensions` (paths, in order), `factories` (loaded after those),
 * `sessionManager`, `loader` (more loader options), and `ui` (dialog functions, or false for no UI).
 * An error thrown inside any extension fails the test.
 */
export async function startSession(options = {}) {
	const workspace = options.workspace ?? (await testWorkspace(options));
	const { cwd, agentDir } = workspace;
	for (const [name, value] of Object.entries(workspace.env)) vi.stubEnv(name, value);
	initTheme("dark");

	const settingsManager = SettingsManager.create(cwd, agentDir);
	const resourceLoader = new DefaultResourceLoader({
		cwd,
		agentDir,
		settingsManager,
		additionalExtensionPaths: options.extensions ?? [PACKAGE],
		extensionFactories: options.factories,
		...options.loader,
	});
	await resourceLoader.reload();
	expect(resourceLoader.getExtensions().errors).toEqual([]);
	const modelRuntime = await ModelRuntime.create({
		authPath: join(agentDir, "auth.json"),
		modelsPath: join(agentDir, "models.json"),
	});
	const find = (name) => modelRuntime.getModel(...name.split(/\/(.*)/, 2));
	const model = options.model ?? DEEPSEEK;
	const { session } = await createAgentSession({
		cwd,
		agentDir,
		settingsManager,
		resourceLoader,
		modelRuntime,
		model: find(model) ?? find(DEEPSEEK),
		tools: options.tools,
		sessionManager: options.sessionManager ?? SessionManager.create(cwd),
	});
	// A virtual model exists only once its extension is part of a session.
	if (session.model !== find(model)) await session.setModel(find(model));

	const [notices, errors, statuses] = [[], [], {}];
	const uiContext = {
		...session.extensionRunner.getUIContext(),
		notify: (message) => notices.push(message),
		setStatus: (key, text) => Object.assign(statuses, { [key]: text }),
		...options.ui,
	};
	await session.bindExtensions({
		...(options.ui === false ? {} : { uiContext, mode: "rpc" }),
		commandContextActions: { waitForIdle: () => session.waitForIdle(), reload: () => session.reload() },
		onError: (error) => errors.push(error),
	});
	onTestFinished(async () => {
		await session.abort();
		await session.extensionRunner.emit({ type: "session_shutdown", reason: "quit" });
		session.dispose();
		expect(errors).toEqual([]);
	});

	return {
		...workspace,
		workspace,
		session,
		notices,
		statuses,
		prompt: (text, more) => session.prompt(text, more),
		setModel: (name) => session.setModel(find(name)),
		notes: () => notesIn(session.sessionManager.getBranch()),
		toolResults: () => session.messages.filter(({ role }) => role === "toolResult"),
	};
}
