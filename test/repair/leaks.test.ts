import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { recoverCalls } from "../../src/repair/leaks/recover.ts";
import { bash, GRAMMARS, TAGGED, v4, write } from "./grammars.ts";
import { recover, replyOf, TOOLS } from "./replies.ts";

const ROWS = readFileSync(new URL("leaked-calls.jsonl", import.meta.url), "utf8")
	.trim()
	.split("\n")
	.map((line) => JSON.parse(line));

const LS = bash("ls -l");
const READ = { name: "read", arguments: { path: "说明.md", limit: 20 } };
const prefixed = (prefix, text) => text.replace(/^/gm, prefix);

/** Runs each case in every grammar, and names those in which it goes wrong. */
function inEach(grammars, cases, holds) {
	test.each(Object.entries(cases))("%s", (_name, make) => {
		const wrong = Object.entries(grammars).filter(([, render]) => !holds(make, render));
		expect(wrong.map(([name]) => name)).toEqual([]);
	});
}
const same = (actual, expected) => JSON.stringify(actual) === JSON.stringify(expected);

test.each(ROWS)("row $id", (row) => {
	expect(recover(row).calls).toEqual(row.expect);
});

describe("a call runs and its prose stays", () => {
	const placements = {
		alone: (call) => call,
		"after a paragraph": (call) => `I will list the folder.\n\n${call}`,
		"straight after a sentence": (call) => `I will list the folder.${call}`,
		"after a sentence and a space": (call) => `I will list the folder. ${call}`,
		"after a colon": (call) => `Let me see what the folder looks like:\n${call}`,
		"after a word that could introduce an example": (call) => `Reading the example config:\n\n${call}`,
		"on the line that announces it": (call) => `Let me run it: ${call}`,
		"on the line of an inline example": (call) => `It opens with \`<｜DSML｜calls>\`. Now for real.${call}`,
		"before more prose": (call) => `Listing.\n${call}\nThen I will choose.`,
		"in Chinese": (call) => `先看看目录。${call}\n看完再继续。`,
		"after a Chinese colon": (call) => `我先看一下格式：\n${call}`,
		"between a label and the next step": (call) => `The folder:\n${call}\nThen I will choose.`,
		"after an emoji": (call) => `On it 🔍${call}`,
		"after a closed fence": (call) => `It fails here:\n\n\`\`\`js\nrun();\n\`\`\`\n${call}`,
		"after inline code": (call) => `I need \`ls\` and \`cat\` for "this".\n${call}`,
		"after a stray backtick": (call) => `The name has a \` in it.\n${call}`,
		"after a list": (call) => `Plan:\n1. List\n2. Read\n\n${call}`,
		"after a quotation": (call) => `> list it\n\n${call}`,
		"after a mention of the markup": (call) => `A call opens with \`<｜DSML｜invoke name="bash">\`.\n\n${call}`,
		"after a cut-off example": (call) => `\`\`\`\n${v4(bash("rm x")).split("rm x")[0]}\n\`\`\`\nNow for real.\n${call}`,
		"after an indented example": (call) => `Sample:\n\n${prefixed("    ", v4(bash("rm x")))}\n\n${call}`,
		"after a quoted example": (call) => `${prefixed("> ", v4(bash("rm x")))}\n\nNow for real.\n\n${call}`,
	};
	const words = (text) => text.replace(/\s+/g, "");
	inEach(GRAMMARS, placements, (place, render) => {
		const { calls, text } = recover({ text: place(render(LS, READ)) });
		return same(calls, [LS, READ]) && words(text) === words(place(""));
	});

	test.each(["Let me check the folder", "Checking:", "我来看看目录"])("directly after %j", (lead) => {
		expect(recover({ text: lead + v4(LS) })).toMatchObject({ calls: [LS], text: lead });
	});

	const besideTokens = {
		"after the end of the reasoning": (call) => `</think>${call}`,
		"before the end of the turn": (call) => `${call}<｜end▁of▁sentence｜>`,
	};
	inEach(GRAMMARS, besideTokens, (place, render) =>
		same(recover({ text: place(render(LS)) }), { calls: [LS], text: "", thinking: "" }),
	);
});

describe("damage that leaves the values whole", () => {
	const damage = {
		"no wrapper": (text) => text.replace(/<[^<>]*calls>/g, ""),
		"no wrapper opener": (text) => text.replace(/<[^<>]*calls>/, ""),
		"no wrapper closer": (text) => text.replace(/<\/[^<>]*calls>/, ""),
		"a cut-off wrapper closer": (text) => text.slice(0, -1),
		"a wrapper without its >": (text) => text.replace("calls>", "calls"),
		"a singular wrapper": (text) => text.replace(/\w*calls>/g, "tool_call>"),
		"a run-together wrapper": (text) => text.replace(/\w*calls>/g, "toolcalls>"),
		"a wrapper in two words": (text) => text.replace(/<(\/?)[^<>]*calls>/g, "<$1｜DSML｜tool calls>"),
		"a shortened wrapper": (text) => text.replace(/<(\/?)[^<>]*calls>/g, "<$1｜DSML｜tool>"),
		"a wrapper without its <": (text) => text.replace(/^<[^<>]*>/, "｜DSML｜tool_calls>"),
		"a doubled wrapper": (text) => text.replace(/^<[^<>]*>/, "$&\n$&"),
		"no invoke closers": (text) => text.replace(/<\/[^<>]*invoke>/g, ""),
		"no closers after the last value": (text) => text.replace(/<\/[^<>]*(invoke|calls)>/g, ""),
		"a misspelt invoke closer": (text) => text.replace(/(<\/[^<>]*)invoke>/g, "</｜DSML｜invok>"),
		"plain closers": (text) => text.replace(/<\/[^<>]*?(\w+)>/g, "</$1>"),
		"closers with other bars": (text) => text.replace(/<\/[^<>]*?(\w+)>/g, "</‖‖DSML‖‖$1>"),
		"plain openers": (text) => text.replace(/<[｜|‖]+DSML[｜|‖]+ ?/g, "<"),
		"a misspelt value closer": (text) => text.replace(/<\/[^<>]*parameter>/g, "</｜DSML｜param>"),
		"a nameless value closer": (text) => text.replace(/<\/[^<>]*parameter>/g, "</｜DSML｜>"),
		"values closed like calls": (text) => text.replace(/(<\/[^<>]*)parameter>/g, "$1invoke>"),
		"a doubled value closer": (text) => text.replace(/<\/[^<>]*parameter>/g, "$&\n$&"),
		"single quotes": (text) => text.replaceAll('"', "'"),
		"curly quotes": (text) => text.replace(/"([^"]*)"/g, "“$1”"),
		"mismatched quotes": (text) => text.replace(/"([^"]*)"/g, '"$1”'),
		"no quotes": (text) => text.replaceAll('"', ""),
		"no flags": (text) => text.replace(/ string="\w+"/g, ""),
		"unusable flags": (text) => text.replace(/string="\w+"/g, 'string=""'),
		"the flag first": (text) => text.replace(/(name="\w+") (string="\w+")/g, "$2 $1"),
		"indented fields": (text) => text.replace(/<[^<>/]*parameter /g, "    $&"),
		"self-closing fields": (text) => text.replace(/string="\w+">([^<]*)<[^<>]*>/g, 'string="$1"/>'),
		"names as tags": (text) =>
			text
				.replace(/parameter name="(\w+)"[^>]*>([^<]*<[^<>]*)parameter>/g, "$1>$2$1>")
				.replace(/invoke name="(\w+)">(.*?)invoke>/gs, "$1>$2$1>"),
		"only tool names as tags": (text) => text.replace(/invoke name="(\w+)"/g, "$1"),
		"another harness's field names": (text) => text.replace("command", "cmd").replace('"path"', '"file_path"'),
	};
	inEach(TAGGED, damage, (spoil, render) => {
		const { calls, text } = recover({ text: `Looking.\n\n${spoil(render(LS, READ))}` });
		return same(calls, [LS, READ]) && text === "Looking.";
	});

	const legacy = Object.fromEntries(Object.entries(GRAMMARS).filter(([name]) => /^V3(\.1)? /.test(name)));
	const legacyDamage = {
		"legacy: no wrapper": (text) => text.replace(/<[^<>]*calls▁[^<>]*>/g, ""),
		"legacy: no closers": (text) => text.replace(/<[^<>]*▁end[^<>]*>/g, ""),
		"legacy: no openers": (text) => text.replace(/<[^<>]*▁begin[^<>]*>/g, ""),
		"legacy: underscores": (text) => text.replaceAll("▁", "_"),
		"legacy: no fences": (text) => text.replace(/```(json)?/g, ""),
	};
	inEach(legacy, legacyDamage, (spoil, render) => {
		const { calls, text } = recover({ text: spoil(render(LS, READ)) });
		return same(calls, [LS, READ]) && text === "";
	});

	test("a self-closing value may hold quotes and angle brackets", () => {
		const command = `echo "a b"> c.txt`;
		const text = `<｜DSML｜invoke name="bash">\n<｜DSML｜parameter name="command" string="${command}" />\n</｜DSML｜invoke>`;
		expect(recover({ text }).calls).toEqual([bash(command)]);
	});
});

describe("markup that is shown is left alone", () => {
	const examples = {
		"a fence": (call) => `Here it is.\n\n\`\`\`xml\n${call}\n\`\`\`\n\nThat is all.`,
		"a tilde fence": (call) => `~~~\n${call}\n~~~`,
		"a fence that never closes": (call) => `Here it is.\n\`\`\`\n${call}`,
		"a fence after words": (call) => `Here it is. \`\`\`xml\n${call}\n\`\`\``,
		"a fence in a list": (call) => `1. First.\n   \`\`\`\n${prefixed("   ", call)}\n   \`\`\``,
		"a fence with prose in it": (call) => `\`\`\`\nOne.\n\n${call}\n\nTwo.\n\n${call}\n\`\`\``,
		"a fence in a longer fence": (call) => `\`\`\`\`\n\`\`\`\nx\n\`\`\`\n\n${call}\n\n\`\`\`\``,
		"inline code": (call) => `\`${call}\``,
		"double backticks": (call) => `See. \`\` ${call} \`\``,
		"a block quote": (call) => `From the log.\n\n${prefixed("> ", call)}`,
		"a block quote marked on its first line": (call) => `From the log.\n\n> ${call}`,
		"an indented block": (call) => `From the log.\n\n${prefixed("    ", call)}`,
		"a tabbed block": (call) => `From the log.\n\n${prefixed("\t", call)}`,
		"quotation marks": (call) => `It answered "Done.${call}"`,
		"quotation marks on their own lines": (call) => `"""\n${call}\n"""`,
		"Chinese quotation marks": (call) => `模型输出了「${call}」`,
		"a pre element": (call) => `<pre>\n${call}\n</pre>`,
		"a comment": (call) => `<!--\n${call}\n-->`,
		"a list item": (call) => `- ${call}`,
		"a numbered item": (call) => `1. ${call}`,
		"a table cell": (call) => `| V4 | ${call} |`,
		"the middle of a sentence": (call) => `The model wrote ${call} and stopped.`,
		"the start of a sentence": (call) => `${call} is what the model wrote.`,
		"the end of a sentence": (call) => `The parser fails on ${call}`,
		"the end of a sentence with a full stop": (call) => `The input was: ${call}.`,
		"a Chinese sentence": (call) => `模型输出了${call}，所以没有执行。`,
		"a sentence over several lines": (call) => `I could run\n${call}\nbut that is not needed.`,
		"an announced example": (call) => `A call looks like this:\n\n${call}`,
		"two announced examples": (call) => `For example:\n${call}\nor\n${call}`,
		"an example that is to be shown": (call) => `Let me show you the format:\n${call}`,
		"a Chinese example": (call) => `例如：\n${call}`,
		"an example under a heading": (call) => `### Example\n\n${call}`,
		"an example after a full stop": (call) => `Here is an example.\n\n${call}`,
		"markup that is then discussed": (call) => `You pasted:\n\n${call}\n\nThis is DeepSeek's markup.`,
		"markup that is then discussed in Chinese": (call) => `日志如下：\n\n${call}\n\n其中 invoke 表示工具名。`,
		"a call that is offered": (call) => `Should I run this?\n\n${call}`,
		"a call that waits for leave": (call) => `I will run:\n\n${call}\n\nShall I go ahead?`,
		"a disowned call": (call) => `${call}\n\nThis is only an example.`,
		"a retracted call": (call) => `${call}\nNo, that would lose the user's work.`,
	};
	inEach(GRAMMARS, examples, (show, render) => {
		const text = show(render(LS, READ));
		return same(recover({ text }), { calls: [], text, thinking: "" });
	});

	test.each([
		'<invoke name="deploy">\n<parameter name="target">prod</parameter>\n</invoke>',
		'<svg>\n<path d="M0 0"></path>\n</svg>',
		"<read>\nthe manual\n</read>",
		"xs <| map f <|> ys",
	])("ordinary text: %j", (text) => {
		expect(recover({ text })).toEqual({ calls: [], text, thinking: "" });
	});
});

describe("markup inside a value", () => {
	test.each(Object.entries(GRAMMARS))("written in %s stays a value", (_name, inner) => {
		const call = write("a.md", `Usage.\n\n${inner(bash("rm -r x"), READ)}\n`);
		for (const outer of Object.values(GRAMMARS)) {
			const text = outer(call);
			expect(recover({ text }).calls).toEqual([call]);
			const cutOff = text.slice(0, text.indexOf("说明"));
			expect(recover({ text: cutOff }).calls).toEqual([]);
		}
	});

	test.each([
		"grep '</｜DSML｜parameter>' log",
		'echo "</parameter></invoke>"',
		"echo </parameter>\n</invoke>",
		`grep '<parameter name="x">' build.xml`,
		`grep '<｜DSML｜invoke name="read">' log`,
	])("a lone tag in %j", (command) => {
		expect(recover({ text: v4(bash(command)) }).calls).toEqual([bash(command)]);
	});

	test("a value that holds its own ending doesn't run in part", () => {
		const text = v4(write("a.md", "It ends with\n</｜DSML｜parameter>\n</｜DSML｜invoke>\nand no more."));
		expect(recover({ text }).calls).toEqual([]);
	});
});

describe("a call that can't run", () => {
	test.each(Object.entries(GRAMMARS))("never runs in part when %s is cut off anywhere", (_name, render) => {
		const call = write("a.txt", "one\ntwo");
		const text = render(call);
		for (let length = 0; length < text.length; length++) {
			const { calls } = recover({ text: text.slice(0, length) });
			expect(calls).toEqual(length <= text.indexOf("two") + 3 || calls.length === 0 ? [] : [call]);
		}
	});

	test("cut off in the tag of an optional field", () => {
		const text = v4(READ);
		const start = text.lastIndexOf("<｜DSML｜parameter");
		for (let length = start + 1; length <= text.indexOf("20") + 2; length++) {
			expect(recover({ text: text.slice(0, length) }).calls).toEqual([]);
		}
	});

	test.each([
		["an unknown tool", v4({ name: "cook", arguments: { dish: "soup" } }), 'no tool named "cook"'],
		["a missing field", v4({ name: "write", arguments: { path: "a" } }), "don't fit write"],
		["invalid JSON", v4(READ).replace("20", "[2"), "malformed"],
		["a field given twice", v4(READ).replace('"limit"', '"path"'), "malformed"],
		["a value with no end", v4(LS).split(" -l")[0], "incomplete"],
		["a value whose end is unclear", v4(LS).replace("</｜DSML｜parameter>", ""), "incomplete"],
		["only an opening marker", "<｜DSML｜tool_calls>", "incomplete"],
		["JSON that closes early", GRAMMARS["V3.1 ｜"](READ).replace(',"limit"', '},"limit"'), "malformed"],
	])("is reported: %s", (_name, markup, reason) => {
		const { calls, text, failure } = recover({ text: `Next step.\n\n${markup}` });
		expect(calls).toEqual([]);
		expect(text).toMatch(/^Next step\./);
		expect(text).not.toContain("｜");
		expect(failure).toContain(reason);
	});

	test("leftover closers are removed, and ask for a call only if they end the reply", () => {
		const text = "Looking.\n</｜DSML｜invoke>";
		expect(recover({ text })).toMatchObject({ text: "Looking.", failure: expect.stringContaining("incomplete") });
		expect(recover({ text: `${text}\nAll done.` })).toEqual({ calls: [], text: "Looking.\n\nAll done.", thinking: "" });
	});
});

describe("reasoning", () => {
	test.each(Object.entries(GRAMMARS))("runs only a call that ends it, in %s", (_name, render) => {
		const draft = `One way.\n${render(bash("rm x"))}\nToo rash.`;
		const thinking = `${draft}\n\n${render(LS)}\n`;
		expect(recover({ thinking })).toMatchObject({ calls: [LS], thinking: draft });
		expect(recover({ thinking: draft }).calls).toEqual([]);
		expect(recover({ thinking, text: "It is empty." }).calls).toEqual([]);
		expect(recover({ thinking, calls: [READ] }).calls).toEqual([READ]);
		expect(recover({ thinking, text: render(READ) }).calls).toEqual([READ]);
		expect(recover({ thinking, calls: [LS] })).toMatchObject({ calls: [LS], thinking: draft });
	});

	test("a gateway's second copy of the reasoning is not replayed", () => {
		const thinking = `Look.\n${v4(LS)}`;
		const reply = replyOf({ thinking });
		reply.content[0].thinkingSignature = JSON.stringify([{ type: "reasoning.text", text: thinking }]);
		expect(JSON.stringify(recoverCalls(reply, TOOLS).reply)).not.toContain("DSML");
	});
});

test("a call that is both leaked and native runs once, in order", () => {
	const reordered = { name: "read", arguments: { limit: "20", path: "说明.md" } };
	expect(recover({ text: v4(LS, READ), calls: [LS] }).calls).toEqual([LS, READ]);
	expect(recover({ text: v4(READ), calls: [LS, READ] }).calls).toEqual([LS, READ]);
	expect(recover({ text: v4(reordered), calls: [READ] }).calls).toEqual([READ]);
});
