// A second set of generated texts, in other styles than those of everyday-texts.ts.
import { endless, fenced, HANDLERS, NOUNS, PAIRS } from "./everyday-texts.ts";
import { pickerFrom, times } from "./traces.ts";

const pick = pickerFrom(97);
const number = (below) => pick(Array.from({ length: below }, (_, i) => i + 1));
const FILES = PAIRS.map(([verb, noun]) => `src/${noun}/${verb}.py`);
const CITIES =
	"北京 上海 广州 深圳 杭州 成都 武汉 西安 南京 重庆 天津 苏州 长沙 郑州 青岛 沈阳 大连 厦门 昆明 合肥 济南 福州 南宁 贵阳 兰州 太原 南昌 长春 海口 银川".split(
		" ",
	);
const over = (items, make, separator = "\n") => items.map(make).join(separator);

export const MORE_LOOPS = {
	"a question to itself": endless(() => "Is the lock released before the callback runs?", " "),
	"a phrase with no full stop": endless(() => "and then it calls the function that", " "),
	"a Chinese phrase with commas": endless(() => "然后再检查一遍", "，"),
	"a bold label": endless(() => "**Done.**", "\n\n"),
	"blank lines": "\n".repeat(24_000),
	"a path that never ends": `src${"/components".repeat(2200)}`,
	"a growing word": endless((i) => `It is ${"very ".repeat((i % 40) + 1)}likely to be the cache.`),
	"a sentence after a lead about output": `Here is the output:\n${endless(() => "The command completed successfully.", " ")}`,
	"a bracketed status": endless(() => "[Calling the tool now]"),
	"a quoted sentence in one line": endless(() => '"I am sorry for the confusion."', " "),
	"a details block": endless(() => "<details>\n<summary>Next step</summary>\nRun the tests.\n</details>"),
	"a thinking block": endless(() => "<thinking>\nI should call the tool.\n</thinking>"),
	"closing div tags": endless(() => "</div>"),
	"a bare call": endless(() => 'bash{"command":"git status"}'),
	"a plan of three steps": endless(() => "1. Read the file.\n2. Fix the import.\n3. Run the tests.\n\nLet me start.\n"),
	"a long paragraph": endless(
		() => `${over(NOUNS, (noun) => `The ${noun} table has to be migrated before the rest can follow.`, " ")}\n`,
	),
	"a sentence with a changing ending": endless(
		() =>
			`I will now apply the patch to the file${pick([".", " directly.", " as planned.", " right away.", " for real."])}`,
	),
	"a goodbye": endless(
		() => pick(["Thanks!", "Good luck!", "Hope this helps!", "Happy coding!", "Let me know how it goes!"]),
		" ",
	),
	"a Chinese goodbye": endless(() => pick(["希望对你有帮助！", "祝你顺利！", "有问题随时找我。", "谢谢！"]), ""),
	"a year that creeps": endless((i) => `Or perhaps the paper was published in ${1950 + i}, but I cannot confirm that.`),
	"decimals that creep": endless(
		() => `Hmm, with a rate of 0.${number(999)} we get ${number(99)}.${number(99)}, which is not among the options.`,
	),
	"a recount": endless((i) => `Recount ${i + 1}: I get ${number(40)} rows this time, so I should count them again.`),
	"a Chinese recount": endless((i) => `第${i + 1}遍：这次数出来是${number(40)}行，和之前不一样，我再数一遍。`),
	"line numbers in a paragraph": endless(() => {
		const line = number(900);
		return `The error might come from line ${line}. Let me look at line ${line}. No, line ${line} is fine. It must be somewhere else.\n`;
	}),
};

export const MORE_HEALTHY = {
	"a tilde fence of frames": `~~~\n${times(300, () => "RecursionError in resolve: see the frame above. Retrying is pointless.")}\n~~~`,
	"a fence in a list item": `1. The trace:\n   \`\`\`\n${times(200, () => "   parse called from parse")}\n   \`\`\``,
	"a Go trace": times(80, () => "main.walk(0xc000010000)\n\t/srv/app/tree.go:41 +0x1d"),
	"a Ruby trace": times(120, () => "\tfrom app/models/tree.rb:41:in `walk'"),
	"a gdb trace": times(150, (i) => `#${i}  0x0000555555555151 in walk (node=0x0) at tree.c:41`),
	"sixteen JSX cards": times(16, () =>
		'<Card title="Title" image="/placeholder.png">\n  Some text about the product goes here.\n  <Button>Buy now</Button>\n</Card>'.repeat(
			2,
		),
	),
	"list items in HTML": times(40, () => '<li class="item"><a href="#">Menu item</a></li>'),
	"a dozen cards under headings": times(
		12,
		(i) =>
			`Card ${i + 1}:\n${fenced('<div class="card">\n  <h3>Title</h3>\n  <p>Some text about the product goes here, and it runs to about two lines.</p>\n</div>', "html")}`,
	),
	"YAML services": over(
		NOUNS.concat(HANDLERS),
		(name) => `${name}:\n  image: shop/base:latest\n  restart: always\n  networks:\n    - backend\n    - frontend`,
	),
	"an env file": over(HANDLERS, (name) => `${name.toUpperCase()}_ENABLED=true\n${name.toUpperCase()}_TIMEOUT=30`),
	"a pip log": `This is what pip printed.\n\n${times(50, (i) => `WARNING: Retrying (Retry(total=${50 - i})) after connection broken by NewConnectionError`)}`,
	"a bare retry log": `The user pasted this:\n${times(45, (i) => `Retry ${i + 1}/45: upstream returned 503 Service Unavailable, waiting 2s before the next attempt`)}`,
	"a Kubernetes log": times(
		70,
		(i) => `E0412 09:15:${10 + (i % 50)}.123456 1 reflector.go:138] failed to list pods: the server is still starting`,
	),
	"a JSON log": times(90, (i) => `{"level":"warn","attempt":${i},"msg":"the queue is still full. Will try again."}`),
	"a bare Chinese retry log": `用户贴出的内容：\n${times(60, (i) => `[警告] 第${i + 1}次连接失败，三秒后重试`)}`,
	"a review of files": over(
		FILES,
		(file) =>
			`**${file}**\nI'll check the imports first. They are all used. Next I'll check the error handling. Hmm, it swallows the exception. I should flag that in the summary.`,
		"\n\n",
	),
	"a review with two verdicts": over(
		HANDLERS,
		(name) =>
			`- [x] ${name}: ${pick(["validates its input and returns early when the body is missing.", "still needs a test for the case where the body is missing."])}`,
	),
	"a checklist that doubts": over(
		PAIRS,
		([verb, noun]) =>
			`Maybe the leak is in the ${verb} ${noun} handler. Let me look. No, it closes its connection in a finally block.`,
	),
	"a checklist with the name last": over(
		HANDLERS,
		(name) => `Let me open the next handler. Let me read it from the top. This one is ${name}. OK. Let me go on.`,
	),
	"a checklist with line numbers": over(
		HANDLERS,
		(name, i) =>
			`${name} starts at line ${i * 31 + 4}. Again the check for a missing body is on line ${i * 31 + 6}, before the query. Fine.`,
	),
	"a Chinese review of cities": over(
		CITIES,
		(city) =>
			`${city}：\n- 仓库已经接入新的库存系统。\n- 配送时效满足次日达的要求。\n- 客服团队已经完成培训。\n- 暂时没有发现需要处理的风险。`,
		"\n\n",
	),
	"a Chinese checklist that doubts": over(
		HANDLERS,
		(name) => `等等，${name} 会不会也有这个问题？让我看一下。没有，它已经加了锁。`,
	),
	"a month's plan": times(
		30,
		(i) => `Day ${i + 1}: run ${2 + (i % 5)} km at an easy pace, then stretch for ${10 + (i % 3) * 5} minutes.`,
	),
	"a times table": times(
		361,
		(i) => `${Math.floor(i / 19) + 1} × ${(i % 19) + 1} = ${(Math.floor(i / 19) + 1) * ((i % 19) + 1)}`,
	),
	FizzBuzz: times(1000, (i) => ((i + 1) % 3 ? "" : "Fizz") + ((i + 1) % 5 ? "" : "Buzz") || i + 1),
	"Newton's method": times(
		25,
		(i) => `Iteration ${i + 1} gives ${(1.5 + 1 / (i + 2)).toFixed(6)}, and the error is still above the tolerance.`,
	),
	"a sort, pass by pass": times(
		60,
		() =>
			`Compare ${number(99)} and ${number(99)}. They are ${pick(["in order, so we leave them", "out of order, so we swap them"])}.`,
	),
	"a commit list": over(
		HANDLERS.concat(NOUNS),
		(name) => `${number(8_999).toString(16)}f3a Move ${name} to the new router`,
	),
	"a box drawing": times(60, () => `│${" ".repeat(70)}│`),
	"a reply to each comment": over(
		FILES,
		(file) =>
			`> Please add type hints to ${file}.\n\nDone, thank you for spotting that. I have also run the type checker on it, and it reports nothing.`,
		"\n\n",
	),
};
