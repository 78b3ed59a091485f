import { expect, test } from "vitest";
import { stallOf } from "../../src/repair/stalls.ts";
import { replyOf } from "./replies.ts";

const judge = (turn) => stallOf(replyOf(turn), true);

test("a reply with no words is a stall", () => {
	expect(judge({})).toBe("empty");
	expect(judge({ thinking: " ", text: "\n\n" })).toBe("empty");
	expect(judge({ thinking: "The file is next.", text: "\n" })).toBe("only-thinking");
});

test.each([
	"Let me check the config file.",
	"The import is wrong. I'll fix it now.",
	"Now let me run the tests:",
	"Found it in `cart.js`.\n\nNext, I’ll update src/cart.js to round once.",
	"OK, I'm going to read the log first...",
	"Let me check if the server is up.",
	"Now I need to edit the parser.",
	"I'll start by reading the README.",
	"Let me take a look at your config.",
	"Let me see what's in the folder.",
	"Let me first understand the project structure.",
	"**Let me run the tests.**",
	"The import is wrong. I'll fix it.",
	"Plan:\n1. Read\n2. Fix\n\nI'll read the parser now.",
	"Why does it fail? Let me read the log.",
	"问题在导入路径。让我检查一下配置文件。",
	"接下来我将运行测试：",
	"好的，我先看看 list.js",
	"现在开始修改配置文件。",
	"Let me draft the summary.",
	"Let me open both files.\n\nGo.\n\nOk.",
	"Emitting.\nI'm emitting the tool call now.",
])("announces a step: %j", (text) => {
	expect(judge({ text })).toBe("announced");
});

test.each([
	"Done. All 12 tests pass.",
	"Shall I run the tests?",
	"Let's call it a day.",
	"Let me know if you need more.",
	"Which file do you mean? I'll open it.",
	"I'll run the migration once you confirm.",
	"If that looks right, I'll apply the change.",
	"Please send the log. Then I'll look into it.",
	"Tell me the path. I'll read it.",
	"I'll update the docs in a follow-up.",
	"I'll use tabs from now on.",
	"I'll leave the rest as it is.",
	"I'll stop here.",
	"Let me check: 2 + 2 is 4.",
	"Let me check the sum. It is 4.",
	"Let me explain.",
	"I will not run that.",
	"Plan:\n1. Read the file\n2. I'll run the tests",
	"It said:\n> Let me check the file.",
	'The log ends with "Stuck. Let me check the file."',
	"```\nLet me check the file.\n```",
	"Understood. I'll run the tests before every commit.",
	"Sure. I'll add type hints to all new code.",
	"Understood — I'll commit only on request.",
	"I'll update the docs in the next PR.",
	"I can't do that. I will delete nothing.",
	"Okay, I'll remove no files.",
	"The tests pass. I'll add that the cache is unused.",
	"Hello. Let's build something great!",
	"Plan:\n1. Read\n2. Fix\n\nI'll start with the parser.",
	"Translation:\n\nLet me check the file.",
	"我先写到这里。",
	"我来看的话，这个方案更好。",
	"我要检查的都检查完了。",
	"已经修复，测试全部通过。",
	"需要我运行测试吗？",
	"确认后我来修改配置。",
	"请把日志发给我。我来看看。",
	"我来写一个总结：全部通过。",
])("is finished or waits for the user: %j", (text) => {
	expect(judge({ text })).toBeUndefined();
});

test("a model without tools has no step to take", () => {
	expect(stallOf(replyOf({ text: "Let me check the file." }), false)).toBeUndefined();
});
