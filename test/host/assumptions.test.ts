// What host/ assumes of Pi where no feature's test would notice a change.
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { expect, test } from "vitest";
import { closeChildSession, createChildSession, promptChild } from "../../src/host/child-session.ts";
import { whileNextRequestIsInFlight } from "../../src/host/idle.ts";
import { withReasoning } from "../../src/host/reasoning.ts";
import { startSession } from "../support/session.ts";
import { OTHER } from "../support/workspace.ts";

async function startBarePi(options) {
	const { promise: api, resolve } = Promise.withResolvers();
	const started = await startSession({ extensions: [], factories: [resolve], model: OTHER, ...options });
	return { ...started, api: await api };
}

test("set-up runs once a request has left, without waiting for its response", async () => {
	const { promise: answer, resolve } = Promise.withResolvers();
	const { api, prompt, session } = await startBarePi({ script: [() => answer] });
	whileNextRequestIsInFlight(api, () => resolve("Set up."));
	await prompt("Go.");
	expect(session.getLastAssistantText()).toBe("Set up.");
});

test("a child that is stopped while its run is being prepared sends nothing", async () => {
	const { api, cwd, session: parent, requests } = await startBarePi();
	const { session, pi } = await createChildSession(api, {
		cwd,
		model: parent.model,
		sessionManager: SessionManager.inMemory(cwd),
	});
	const stop = new AbortController();
	pi.on("input", () => stop.abort());
	await session.bindExtensions({});
	await promptChild(session, "Go.", stop.signal);
	await closeChildSession(session);
	expect([stop.signal.aborted, requests]).toEqual([true, []]);
});

test("changed reasoning goes back to the Responses API under the provider's own id", async () => {
	const script = [{ thinking: "Look first.", text: "Done." }];
	const { prompt, session, requests } = await startBarePi({ model: "responses-style/sage", script });
	await prompt("One.");
	const { content, api } = session.messages.at(-1);
	const { id } = JSON.parse(content[0].thinkingSignature);
	content[0] = withReasoning(content[0], "Look.", api);
	await prompt("Two.");
	expect(requests[1].messages.find(({ type }) => type === "reasoning")).toMatchObject({
		id,
		content: [{ text: "Look." }],
	});
});
