import { describe, expect, test } from "vitest";
import { call, calling } from "../support/server.ts";
import { startSession, testWorkspace } from "../support/session.ts";
import { OTHER, PACKAGE } from "../support/workspace.ts";
import { bash, v4, write } from "./grammars.ts";
import { freshProse, HEALTHY, LOOPS } from "./traces.ts";

const REPAIRS = ["leaked-call", "arguments", "loop", "stall", "repeat"];
const LOOK = calling("bash", { command: "ls" });
const PROGRESS = freshProse(600);
const LOOPING = { thinking: `${PROGRESS}\n${LOOPS["a pool of short lines"][0]}`, hang: true };

const repairsIn = (pi) => pi.notes().flatMap(({ kind }) => (REPAIRS.includes(kind) ? [kind] : []));

const lastReply = ({ messages }) => messages.findLast(({ role }) => role === "assistant");
const told = ({ userTexts }) => userTexts.join("\n");

async function run(script, options) {
	const pi = await startSession({ script, ...options });
	await pi.prompt("Go on with the task.");
	return { ...pi, repairs: repairsIn(pi), answer: pi.session.getLastAssistantText() };
}

describe("leaked calls", () => {
	test("one in the very first reply runs, and is replayed as a native call", async () => {
		const pi = await run([`Looking.\n\n${v4(bash("cat a.txt"))}`, "It says red."], { files: { "a.txt": "red" } });
		expect(pi.requests[1].toolResults).toEqual([expect.stringContaining("red")]);
		expect(lastReply(pi.requests[1])).toMatchObject({
			content: "Looking.",
			tool_calls: [{ function: { name: "bash", arguments: '{"command":"cat a.txt"}' } }],
		});
		expect(JSON.stringify(pi.session.sessionManager.getEntries())).not.toContain("DSML");
		expect(pi).toMatchObject({ repairs: ["leaked-call"], answer: "It says red." });
	});

	test("the opening's editor can be called that way", async () => {
		const view = { name: "str_replace_editor", arguments: { command: "view", file_path: "a.txt" } };
		const pi = await run([v4(view)], { files: { "a.txt": "crimson" } });
		expect(pi.requests[1].toolResults[0]).toContain("crimson");
	});

	test("so can a search tool that the core opening has borrowed", async () => {
		const agentFiles = { "pi-dsh-optimizer.json": { opening: "core" } };
		const pi = await run([v4({ name: "grep", arguments: { pattern: "red" } })], { agentFiles });
		expect(pi.toolResults()).toMatchObject([{ toolName: "grep" }]);
	});

	test("one that ends the reasoning runs", async () => {
		const pi = await run([LOOK, { thinking: `Write it.\n${v4(write("b.txt", "hi\n"))}` }]);
		expect(pi.read("b.txt")).toBe("hi\n");
		expect(lastReply(pi.requests[2]).reasoning_content).toBe("Write it.");
	});

	test("the user's gate can block it", async () => {
		const gate = (api) =>
			api.on("tool_call", ({ toolName }) => ({ block: toolName === "write", reason: "No writing." }));
		const pi = await run([LOOK, v4(write("b.txt", "hi"))], { factories: [gate] });
		expect(pi.requests[2].toolResults[1]).toBe("No writing.");
		expect(() => pi.read("b.txt")).toThrow();
	});

	test("the first-reply hold applies to it", async () => {
		const pi = await run([v4(bash("echo hi > b.txt"))], { files: { "AGENTS.md": "Ask before writing." } });
		expect(pi.toolResults()).toMatchObject([{ isError: true }]);
		expect(() => pi.read("b.txt")).toThrow();
	});

	test("a tool that the user has turned off doesn't run", async () => {
		const pi = await run([v4(write("b.txt", "hi"))], { tools: ["read", "bash"] });
		expect(told(pi.requests[1])).toContain('no tool named "write"');
		expect(() => pi.read("b.txt")).toThrow();
	});

	test("one that is also native runs once", async () => {
		const command = "echo x >> n.txt";
		const pi = await run([LOOK, { text: v4(bash(command)), calls: [call("bash", { command })] }]);
		expect(pi.read("n.txt")).toBe("x\n");
	});

	test("a broken one is asked for again, twice at most", async () => {
		const pi = await run(() => `Next.\n${v4(bash("rm -r build")).split("ild")[0]}`);
		expect(pi.requests).toHaveLength(3);
		expect(told(pi.requests[1])).toContain("Send it again");
		expect(pi.requests[2].raw).not.toContain("DSML");
		expect(pi.toolResults()).toEqual([]);
		expect(pi.notes().at(-1).text).toContain("not asked again");
	});

	test("the model hears of a broken one beside one that runs", async () => {
		const pi = await run([v4(bash("ls"), { name: "cook", arguments: { dish: "soup" } })]);
		expect(pi.requests[1].toolResults).toHaveLength(1);
		expect(told(pi.requests[1])).toContain('no tool named "cook"');
	});

	test("a reply cut off by the token limit is left alone", async () => {
		const pi = await run([{ text: v4(bash("ls")), finish: "length" }], {
			settings: { compaction: { enabled: false } },
		});
		expect(pi.toolResults()).toEqual([]);
		expect(pi.repairs).toEqual([]);
	});
});

test("misnamed arguments are mended before the call runs", async () => {
	const pi = await run(
		[
			calling("bash", { arguments: { cmd: "cat a.txt" } }),
			calling("edit", { file_path: "a.txt", old_string: "red", new_string: "green" }),
			calling("edit", { path: "a.txt", edits: [{ old_str: "green", new_str: "blue" }] }),
			calling("edit", { path: "a.txt", edits: [{ oldText: "blue", newText: "pink" }] }),
		],
		{ files: { "a.txt": "red" } },
	);
	expect(pi.requests[1].toolResults[0]).toContain("red");
	expect(pi.read("a.txt")).toBe("pink");
	expect(pi.repairs).toEqual(["arguments", "arguments", "arguments"]);
});

describe("loops", () => {
	test.each([true, false])("the stream is cut and the model resumes (UI: %s)", async (hasUI) => {
		const pi = await run([LOOPING, "Fixed."], hasUI ? {} : { ui: false });
		expect(pi).toMatchObject({ repairs: ["loop"], answer: "Fixed." });
		expect(told(pi.requests[1])).toContain("Act now");
		expect(pi.requests[1].raw).not.toContain("Let me run the test.");
		const [cut] = pi.session.messages.find(({ role }) => role === "assistant").content;
		expect(cut.thinking).toContain(PROGRESS);
		expect(cut.thinking.length).toBeLessThan(PROGRESS.length + 200);
	});

	test("a call that arrives behind the loop doesn't run", async () => {
		const pi = await run([{ thinking: LOOPING.thinking, chunkSize: 1e6, ...LOOK }, "Fixed."]);
		expect(pi.toolResults()).toEqual([]);
		expect(pi.answer).toBe("Fixed.");
	});

	test("the third loop in a task stops it, and the next task starts afresh", async () => {
		const pi = await run([LOOPING, LOOK, LOOPING, LOOPING, LOOPING, "Fixed."]);
		expect(pi.requests).toHaveLength(4);
		expect(pi.notes().at(-1).text).toContain("stopped");
		await pi.prompt("Try again.");
		expect(pi.session.getLastAssistantText()).toBe("Fixed.");
	});

	test("the user's abort is not resumed, although a loop has been received", async () => {
		const pi = await startSession({ script: [LOOPING] });
		pi.session.subscribe((event) => event.type === "message_update" && void pi.session.abort());
		await pi.prompt("Go.");
		expect(pi.requests).toHaveLength(1);
		expect(repairsIn(pi)).toEqual([]);
	});

	test("long healthy reasoning is left to finish", async () => {
		const pi = await run([{ thinking: HEALTHY["code drafted four times"], text: "Written." }]);
		expect(pi).toMatchObject({ repairs: [], answer: "Written." });
	});
});

describe("stalls", () => {
	test.each([{ thinking: "The file is next." }, {}, { text: "Let me read the file." }])(
		"%j is continued once",
		async (stall) => {
			const pi = await run([stall, stall]);
			expect(pi.requests).toHaveLength(2);
			expect(told(pi.requests[1])).toContain("Continue");
			expect(pi.repairs).toEqual(["stall"]);
		},
	);

	test("a later stall is continued too, after the model has acted", async () => {
		expect(await run([{}, LOOK, {}, "Fixed."])).toMatchObject({ repairs: ["stall", "stall"], answer: "Fixed." });
	});

	test("a question to the user ends the turn", async () => {
		expect((await run(["Shall I read the file?"])).requests).toHaveLength(1);
	});

	test("a first reply that the opening drops is not also nudged", async () => {
		const pi = await run(["Let me read the file.", "Fixed."], { files: { "AGENTS.md": "Be brief." } });
		expect(told(pi.requests[1])).not.toContain("Continue");
		expect(pi).toMatchObject({ repairs: [], answer: "Fixed." });
	});

	test("the same call and result five times running gets one note", async () => {
		const pi = await run(
			Array(11)
				.fill(calling("read", { path: "a.txt" }))
				.toSpliced(0, 0, LOOK),
			{
				files: { "a.txt": "red" },
			},
		);
		const notesPerRequest = pi.requests.map(({ userTexts }) => userTexts.filter((text) => /5 times/.test(text)).length);
		expect(notesPerRequest).toEqual([0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1]);
		expect(pi.repairs).toEqual(["repeat"]);
	});

	test("a call whose result changes is not a repeat", async () => {
		const pi = await run([LOOK, ...Array(6).fill(calling("bash", { command: "echo x >> n; wc -l n" }))]);
		expect(pi.repairs).toEqual([]);
	});
});

test("another model's replies are untouched", async () => {
	const script = () => [
		{ thinking: LOOPING.thinking, text: v4(bash("ls")), calls: [call("bash", { cmd: "ls" })] },
		...Array(5).fill(calling("read", { path: "missing" })),
		{},
	];
	const workspace = await testWorkspace();
	const sent = [];
	for (const extensions of [[PACKAGE], []]) {
		workspace.server.script = script();
		await (await startSession({ workspace, model: OTHER, extensions })).prompt("Go.");
		sent.push(workspace.requests.splice(0).map(({ raw }) => raw.replace(/call_\d+/g, "call")));
	}
	expect(sent[0]).toHaveLength(7);
	expect(sent[0]).toEqual(sent[1]);
});
