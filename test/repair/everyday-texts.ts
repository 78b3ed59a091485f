// Generated texts in the style of coding sessions: loops, and healthy text that repeats itself.
// Each is tried both as reasoning and as an answer.
import { bash, GRAMMARS, v4 } from "./grammars.ts";
import { pickerFrom, times } from "./traces.ts";

const pick = pickerFrom(31);
const number = (below) => pick(Array.from({ length: below }, (_, i) => i + 1));
export const fenced = (text, language = "") => `\`\`\`${language}\n${text}\n\`\`\``;
export const endless = (make, separator = "\n") => times(3000, make, separator).slice(0, 24_000);
const capital = (word) => word[0].toUpperCase() + word.slice(1);

const VERBS = ["create", "update", "delete"];
export const NOUNS = "user order invoice cart coupon review ticket refund address session token report team".split(" ");
export const PAIRS = NOUNS.flatMap((noun) => VERBS.map((verb) => [verb, noun]));
export const HANDLERS = PAIRS.map(([verb, noun]) => `handle${capital(verb)}${capital(noun)}`);
const MODULES = [
	"用户",
	"订单",
	"发票",
	"购物车",
	"优惠券",
	"评论",
	"工单",
	"退款",
	"地址",
	"会话",
	"令牌",
	"报表",
	"团队",
];
const CHINESE_HANDLERS = MODULES.flatMap((noun) => ["创建", "更新", "删除"].map((verb) => verb + noun));
const each = (items, make, separator = "\n\n") => items.map(make).join(separator);

const FRAME = "    at walk (/srv/app/src/tree.js:41:12)";
const PYTHON_FRAMES = '  File "tree.py", line 41, in walk\n    return walk(node.parent)';
const CARD =
	'<div class="card">\n  <img src="placeholder.png" alt="Product photo">\n  <h3>Product name</h3>\n  <p>A short description goes here. It should fit on two lines.</p>\n  <a class="button" href="#">Add to cart</a>\n</div>';
const retry = (i) => `Attempt ${i + 1} failed: could not connect to the database server, retrying in 5 seconds`;
const clock = (i) => `12:${String(10 + Math.floor(i / 12))}:${String((i % 12) * 5).padStart(2, "0")}`;

export const EVERYDAY_LOOPS = {
	"one sentence": endless(() => "I have updated the configuration file as you asked.", " "),
	"one sentence, in paragraphs": endless(() => "The build should now succeed on every platform.", "\n\n"),
	"one Chinese sentence": endless(() => "我已经按照要求修改了配置文件。", ""),
	"one word": endless(() => "the", " "),
	"one word with no space": endless(() => "ing", ""),
	"one Chinese character": "的".repeat(24_000),
	"one emoji": endless(() => "✅", " "),
	"an endless rule": `| Name |\n|${"-".repeat(24_000)}`,
	"one list item": endless(() => "- Added a test for the empty case"),
	"one heading and its line": endless(() => "## Summary\n\nAll of the changes are in place.\n"),
	"an apology": endless(() => "Sorry, that was wrong. Here is the corrected version of the command:", "\n\n"),
	"a call": endless(() => v4(bash("git status"))),
	"a call in the oldest grammar": endless(() => GRAMMARS["V3 ｜"](bash("git status"))),
	"an opening marker": endless(() => "<｜DSML｜tool_calls>"),
	"closing tags": endless(() => "</parameter>\n</invoke>"),
	"an invented reminder": endless(() => "<system-reminder>\nKeep working on the task.\n</system-reminder>"),
	"an invented result": endless(() => "<tool_result>\n  <status>ok</status>\n  <output>done</output>\n</tool_result>"),
	"a line break tag": endless(() => "<br>", ""),
	"a command in its own fence": endless(() => `Run this:\n${fenced("npm test", "bash")}\n`),
	"two sentences that contradict each other": endless(
		() => "The test passes, so the fix is right. No, the test fails, so the fix is wrong.",
	),
	"a shuffled pool of promises": endless(
		() =>
			pick(["I'll write the file now.", "Writing it.", "Let me make the edit.", "Here is the edit.", "Now, really."]),
		"\n\n",
	),
	"a shuffled pool of long lines": endless(() =>
		pick([
			"The migration has to run before the seed script does.",
			"That ordering is controlled by the deploy pipeline.",
			"So the pipeline definition is the thing to change.",
			"Changing it needs a look at the workflow file first.",
			"The workflow file lives in the hidden folder at the root.",
		]),
	),
	"a shuffled Chinese pool": endless(() =>
		pick(["现在开始修改这个文件。", "我需要先确认一下函数的签名。", "好，直接调用工具。", "不再犹豫了，马上动手。"]),
	),
	"a numbered sentence": endless((i) => `${i + 1}. Make sure that the environment variables are set correctly.`),
	"a numbered Chinese sentence": endless((i) => `${i + 1}. 请确保所有环境变量都已经正确设置。`),
	"guessed ports": endless(
		() => `Maybe the server listens on port ${number(9000)} and the proxy forwards to ${number(9000)} instead.`,
	),
	"guessed values with a dead end": endless(() => {
		const [a, b] = [number(90), number(90)];
		return `Wait, if the width is ${a} and the height is ${b}, the area would be ${a * b}. But the problem doesn't say so.\n`;
	}),
	"offsets that never fit": endless(
		() => `With an offset of ${number(500)} and a length of ${number(64)} the checksum still does not match.`,
	),
	"Chinese offsets that never fit": endless(() => `偏移量取${number(500)}，长度取${number(64)}，校验和还是对不上。`),
	"Chinese guessed values": endless(() => `或者超时时间是${number(900)}毫秒，重试${number(9)}次，但题目没有给出这些。`),
	"versions to try": endless(
		() => `Let me try version ${number(9)}.${number(30)}.${number(9)} of the package. That one does not work either.`,
	),
	"two counters": endless(
		(i) => `Re-reading lines ${i * 10} to ${i * 10 + 10} again to be sure about the indentation.`,
	),
	"a doubling number": endless((i) => `Hmm, perhaps the limit should be ${2n ** BigInt(i % 60)} rather than ${i}.`),
	"a wordy ledger": endless(
		() =>
			`Then we take ${number(99)} from the first account and move it over to the second one, which leaves us with ${number(999)} in total.`,
	),
};

export const EVERYDAY_HEALTHY = {
	"a fenced recursive stack trace": `It overflows:\n${fenced(`RangeError: Maximum call stack size exceeded\n${times(400, () => FRAME)}`)}`,
	"a fenced Python traceback": fenced(times(300, () => PYTHON_FRAMES)),
	"a bare Python traceback": `Traceback (most recent call last):\n${times(120, () => PYTHON_FRAMES)}`,
	"a bare Java trace": times(
		150,
		(i) => `\tat com.shop.Order.${i % 2 ? "hashCode" : "items"}(Order.java:${40 + (i % 2)})`,
	),
	"a dozen fenced cards": fenced(
		times(12, () => CARD),
		"html",
	),
	"a dozen bare cards": times(12, () => CARD),
	"a dozen flat cards": times(12, () => CARD.replace(/^ +/gm, "")),
	"a dozen cards on one line": times(12, () => CARD.replace(/\n */g, ""), ""),
	"sixty fenced cards": fenced(
		times(60, () => CARD),
		"html",
	),
	"a quoted retry log": times(80, (i) => `> ${retry(i)}`),
	"a quoted log of one line": times(100, () => "> Connection refused. Retrying now. Let me know if this goes on."),
	"an introduced retry log": `The log says:\n\n${times(80, retry)}`,
	"a retry log in quotation marks": `I was shown this.\n"${times(60, retry)}"`,
	"a timed retry log": times(90, (i) => `${clock(i)} worker: ${retry(i)}`),
	"a fenced log with doubts": fenced(times(80, () => "Wait for lock on table orders timed out, will retry")),
	"a Chinese retry log": `日志如下：\n${times(120, (i) => `第${i + 1}次重试失败：无法连接到数据库服务器，五秒后再试`)}`,
	"a checklist of handlers": each(
		HANDLERS,
		(name) =>
			`Let me check ${name}. It validates its input before it touches the database. It returns the right status code on failure. Errors are logged with the request id. No change is needed here.`,
	),
	"a checklist under headings": each(
		HANDLERS,
		(name) =>
			`### ${name}\n- Checks that the caller is signed in: yes\n- Validates the request body against the schema: yes\n- Runs inside a transaction: yes\n- Has a test for the failure path: yes`,
	),
	"a checklist that asks itself": each(
		HANDLERS,
		(name) =>
			`Wait, what about \`${name}\`? Let me look at whether it awaits the database call before it responds. It does. Let me move on to the next one in the list.`,
	),
	"a checklist in plain words": each(
		PAIRS,
		([verb, noun]) =>
			`Now the ${verb} ${noun} handler. I need to make sure that it checks permissions before doing anything else. It does check them. Good, moving on.`,
	),
	"a checklist of one-line announcements": each(
		PAIRS,
		([verb, noun]) => `Let me check that the ${verb} ${noun} handler validates its input and returns early on failure.`,
		"\n",
	),
	"a checklist with the name at the end": each(
		HANDLERS,
		(name, i) => `${i + 1}. I need to verify that errors are caught, logged and turned into a response in ${name}. OK.`,
		"\n",
	),
	"a checklist of numbered names": times(
		39,
		(i) => `Checking handler_${i + 1}: it reads the body, validates the fields and writes one row. Looks fine.`,
	),
	"a Chinese checklist": each(
		CHINESE_HANDLERS,
		(name) =>
			`让我检查${name}接口。它先校验了参数，再访问数据库。出错时返回了正确的状态码。日志里带有请求编号。这里不需要修改。`,
	),
	"a Chinese checklist of functions": each(
		HANDLERS,
		(name) => `接下来看 ${name}。我需要确认它是否检查了权限。确实检查了。没有问题，继续下一个。`,
	),
	"a table of equal rows": `| Case | Result |\n| --- | --- |\n${times(300, () => "| (to be filled in) | pending |")}`,
	"a table of numbered rows": times(
		200,
		(i) => `| ${i + 1} | The request is sent again after a short pause | passed |`,
	),
	"a table with no outer bars": times(120, (i) => `${i + 1} | the request is sent again after a pause | passed`),
	"fenced JSON": fenced(`[\n${times(300, () => '  { "id": null, "tags": [], "active": false },')}\n]`, "json"),
	"a fenced matrix": fenced(times(100, () => times(100, () => "0", " "))),
	"a fenced blank image": fenced("A".repeat(12_000)),
	"a fence inside a fence": `\`\`\`\`md\n${times(60, () => `Step\n${fenced("make test", "sh")}`)}\n\`\`\`\``,
	"bare CSV": times(300, (i) => `${i + 1},guest,guest@example.com,pending,the account has not been confirmed`),
	"SQL rows": times(100, (i) => `INSERT INTO seats (id, state, note) VALUES (${i + 1}, 'free', 'not yet sold');`),
	"a diff of many files": each(HANDLERS, (name) =>
		fenced(`--- a/${name}.ts\n+++ b/${name}.ts\n-import { db } from "../db";\n+import { db } from "../store";`, "diff"),
	),
	"API reference": each(
		PAIRS,
		([verb, noun]) =>
			`#### POST /${noun}s/${verb}\n\nRequires a bearer token in the Authorization header.\n\nReturns 200 on success. Returns 401 if the token is missing or has expired. Returns 422 if the body is not valid.`,
	),
	"release notes": times(
		60,
		(i) => `## 2.${i}.0\n\n- Updated dependencies.\n- Fixed ${HANDLERS[i % 39]} for ${NOUNS[i % 11]}s.`,
	),
	"test results": times(150, (i) => `✓ case ${i + 1} passed (${number(90)} ms)`),
	"a song with a chorus": times(
		6,
		(i) =>
			`The ${NOUNS[i]} came down in the ${NOUNS[i + 6]} rain\nAnd nobody knew the ${NOUNS[i + 3]}'s name\n\n${times(4, () => "Carry me home, oh carry me home, over the river and back again")}\n`,
	),
	"a binary search": times(
		30,
		(i) => `Now low is ${i * 7} and high is ${900 - i * 9}, so the middle is ${450 - i}. Too small.`,
	),
	"a repayment schedule": times(
		60,
		(i) => `In month ${i + 1} you pay ${900 - i * 7} in interest and owe ${90_000 - i * 811}.`,
	),
	"a Chinese schedule": times(60, (i) => `第${i + 1}个月支付利息${900 - i * 7}元，剩余本金${90_000 - i * 811}元。`),
	translations: each(
		PAIRS,
		([verb, noun], i) =>
			`- "Could not ${verb} the ${noun}. Please try again." → "无法${CHINESE_HANDLERS[i]}。请重试。"`,
		"\n",
	),
	"quiz questions": each(
		HANDLERS,
		(name, i) =>
			`Question ${i + 1}: Is ${name} idempotent?\nA. Yes, always\nB. No, never\nC. Only with a key\nD. It cannot be determined`,
	),
};
