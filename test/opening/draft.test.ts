import { describe, expect, test, vi } from "vitest";
import { agentFile, delegating } from "../support/agents.ts";
import { runPi } from "../support/cli.ts";
import { calling } from "../support/server.ts";
import { startSession, testWorkspace } from "../support/session.ts";
import { APIS } from "../support/workspace.ts";

const files = { "AGENTS.md": "Answer in French." };
const LONG = Array.from({ length: 120 }, (_, index) => `Draft ${index * 7919}.`).join(" ");

/** Runs a first prompt, and returns every event as it was when Pi sent it. */
async function watch(script, options) {
	const pi = await startSession({ files, script, ...options });
	const events = [];
	pi.session.subscribe((event) => events.push(structuredClone(event)));
	await pi.prompt("Explain this");
	const streamed = (type) =>
		events.flatMap(({ assistantMessageEvent: event }) => (event?.type === type ? event.delta : [])).join("");
	return { ...pi, events, streamed };
}

describe.each(APIS)("on $api", ({ deepseek: model }) => {
	test("a short answer is in no event, and its reasoning is", async () => {
		const pi = await watch([{ thinking: "Let me see.", text: "Draft." }, "Bonjour."], { model });
		expect(JSON.stringify(pi.events)).not.toContain("Draft");
		expect([pi.streamed("thinking_delta"), pi.streamed("text_delta")]).toEqual(["Let me see.", "Bonjour."]);
		expect(pi.requests[1].raw).not.toContain("Let me see.");
	});

	test("a long answer is cut within 1,500 characters, and the run settles once", async () => {
		const pi = await watch([{ text: `<toolbar> \`<tool_call>\` ${LONG}`.slice(0, 1500), hang: true }, "Bonjour."], {
			model,
		});
		expect(JSON.stringify(pi.events)).not.toMatch(/Draft|aborted"[,}]/);
		expect(pi.events.filter(({ type }) => type === "agent_settled")).toHaveLength(1);
		expect([pi.requests.length, pi.session.getLastAssistantText()]).toEqual([2, "Bonjour."]);
		await vi.waitFor(() => expect(pi.requests[0].closedAt).toBeDefined(), 10_000);
	});

	test("prose before a call is shown", async () => {
		const pi = await watch([{ text: "Let me look. ", ...calling("bash", { command: "ls" }) }, "Voilà."], { model });
		expect(pi.streamed("text_delta")).toBe("Let me look. Voilà.");
		expect(pi.requests[1].toolResults).toEqual(["AGENTS.md\n"]);
	});
});

test("a long call written as text is not taken for an answer", async () => {
	const parameters = Object.entries({ command: "create", path: "new.txt", file_text: LONG }).map(
		([name, value]) => `<｜DSML｜parameter name="${name}" string="true">${value}</｜DSML｜parameter>`,
	);
	const invoke = `<｜DSML｜invoke name="str_replace_editor">\n${parameters.join("\n")}\n</｜DSML｜invoke>`;
	const pi = await watch([`<｜DSML｜function_calls>\n${invoke}\n</｜DSML｜function_calls>`]);
	expect(pi.read("new.txt")).toBe(LONG);
});

test("the user's abort ends the run, and shows no draft", async () => {
	const pi = await startSession({ files, script: [{ thinking: "Hm.", text: "Draft.", hang: true }] });
	pi.session.subscribe(({ type }) => type === "message_update" && void pi.session.abort());
	await pi.prompt("Explain this");
	expect([pi.requests.length, pi.session.messages.at(-1).stopReason]).toEqual([1, "aborted"]);
	expect(JSON.stringify(pi.session.messages)).not.toContain("Draft");
});

test("without instructions a long first answer streams whole", async () => {
	const pi = await watch([LONG], { files: {} });
	expect([pi.streamed("text_delta"), pi.requests.length]).toEqual([LONG, 1]);
});

test("in JSON mode neither the parent's draft nor a child's is printed", async () => {
	const draft = { text: LONG, hang: true };
	const workspace = await testWorkspace({
		files,
		agentFiles: { "agents/scout.md": agentFile({ model: "deepseek/deepseek-v4-pro:high" }) },
		script: [draft, delegating({ agent: "scout", task: "Look" }), draft, "Trouvé.", "Bonjour."],
	});
	const { stdout, code } = await runPi(workspace, ["--mode", "json", "-p", "Explain this"]);
	expect([code, workspace.requests[4].last]).toEqual([0, expect.stringContaining("Trouvé.")]);
	expect(stdout).not.toContain("Draft");
});
