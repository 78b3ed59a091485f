import { SessionManager } from "@earendil-works/pi-coding-agent";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { isMinimal } from "../support/dsh.ts";
import { calling } from "../support/server.ts";
import { startSession, testWorkspace } from "../support/session.ts";
import { DEEPSEEK, OTHER, PACKAGE } from "../support/workspace.ts";

const STEPS = ["prompt", "prompt", "tool", "failure", "abort", "switch", "compact", "fork", "reload", "take away"];
const TAKEN = ["write", "pi_dsh_status"];

/** Plays the steps, and returns each request with what was true when it was sent. */
async function play(workspace, task, steps, extensions) {
	const seen = [];
	const state = { model: DEEPSEEK, hasReplied: false, taken: false, recorded: false, prefixChanges: 0 };
	let pi = await startSession({ workspace, extensions });

	async function ask(...replies) {
		workspace.server.script = replies.map((reply) => (request) => {
			seen.push({ request, ...state });
			state.hasReplied ||= !reply.status && !reply.hang;
			return reply;
		});
		const running = pi.prompt(task);
		if (replies[0].hang) {
			await vi.waitUntil(() => workspace.server.script.length === 0, { interval: 2, timeout: 10_000 });
			await pi.session.abort();
		}
		await running;
		state.recorded = true;
	}

	const actions = {
		prompt: () => ask("Done."),
		tool: () => ask(calling("bash", { command: "true" }), "Done."),
		failure: () => ask({ status: 400 }),
		abort: () => ask({ hang: true }),
		async switch() {
			state.model = state.model === DEEPSEEK ? OTHER : DEEPSEEK;
			await pi.setModel(state.model);
		},
		compact: () => pi.session.compact().catch((error) => expect(error.message).toMatch(/Nothing to|Already/)),
		async fork() {
			if (!state.hasReplied) return;
			const sessionManager = SessionManager.forkFrom(pi.session.sessionFile, workspace.cwd);
			pi = await startSession({ workspace, extensions, sessionManager, model: state.model });
		},
		reload: () => pi.session.reload(),
		async "take away"() {
			// Pi records a change of tools with the next request, and a removal only of what it has declared.
			if (!state.recorded) await ask({ status: 400 });
			pi.session.setActiveToolsByName(pi.session.getActiveToolNames().filter((name) => !TAKEN.includes(name)));
			state.taken = true;
			state.prefixChanges++;
			await ask("Done.");
		},
	};
	for (const step of steps) {
		if (["compact", "switch"].includes(step)) state.prefixChanges++;
		await actions[step]();
	}
	return seen;
}

test("no sequence of events leaks into other models, unlifts a branch, returns a tool or loses the cache", async () => {
	const sequences = fc.array(fc.constantFrom(...STEPS), { minLength: 4, maxLength: 10 });
	const openings = fc.constantFrom("minimal", "core", "always-minimal");
	const tasks = fc.constantFrom("Fix the crash", "hello");
	const holds = async (steps, opening, task) => {
		const workspace = await testWorkspace({
			settings: { compaction: { keepRecentTokens: 1 } },
			agentFiles: { "pi-dsh-optimizer.json": { opening } },
		});
		const ours = await play(workspace, task, [...steps, "prompt"], [PACKAGE]);
		const bare = await play(workspace, task, [...steps, "prompt"], []);
		expect(ours).toHaveLength(bare.length);
		let isLifted = false;
		for (const [index, { request, model, hasReplied, taken }] of ours.entries()) {
			const prefix = ({ system, body }) => [system, body.tools];
			if (model === OTHER) expect(prefix(request)).toEqual(prefix(bare[index].request));
			if (opening === "minimal") expect(isMinimal(request)).toBe(model === DEEPSEEK && !hasReplied && !taken);
			if (isLifted) expect(isMinimal(request)).toBe(false);
			if (taken) expect(request.tools.filter((name) => [...TAKEN, "str_replace_editor"].includes(name))).toEqual([]);
			const before = ours[index - 1];
			if (before?.prefixChanges === ours[index].prefixChanges && before.request.tools.includes("pi_dsh_status")) {
				expect(request.body.tools).toEqual(before.request.body.tools);
				expect(request.messages.slice(0, before.request.messages.length)).toEqual(before.request.messages);
			}
			isLifted ||= model === DEEPSEEK && !isMinimal(request);
		}
	};
	await fc.assert(fc.asyncProperty(sequences, openings, tasks, holds), { seed: 7, numRuns: 20 });
}, 180_000);
