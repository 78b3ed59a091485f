// A third set of generated texts: loops of the kinds that users report, and repetitive real work.
import { pickerFrom, times } from "./traces.ts";

const pick = pickerFrom(41);
const NOUNS =
	"user order invoice cart coupon refund session token report upload avatar comment tag search export import webhook audit team role plan quota region device alert".split(
		" ",
	);
const THINGS =
	"用户 订单 发票 购物车 优惠券 退款 会话 令牌 报表 上传 头像 评论 标签 搜索 导出 导入 回调 审计 团队 角色".split(" ");
const noun = (i) => NOUNS[i % NOUNS.length];
const capital = (word) => word[0].toUpperCase() + word.slice(1);
const handler = (i) => `${["create", "delete", "list"][Math.floor(i / NOUNS.length) % 3]}${capital(noun(i))}`;
const thing = (i) => `${["新建", "删除", "查询"][Math.floor(i / THINGS.length) % 3]}${THINGS[i % THINGS.length]}`;
const endless = (make, separator = "\n") => times(24_000, make, separator).slice(0, 24_000);
const invoke = (tool, field, value) =>
	`<｜DSML｜tool_calls>\n<｜DSML｜invoke name="${tool}">\n<｜DSML｜parameter name="${field}" string="true">${value}</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>`;
const SCRIPT = times(14, (i) => `const ${noun(i)} = await load("${noun(i)}");\nconsole.log(${noun(i)}.length);`);

export const THIRD_LOOPS = {
	"a start token": endless(() => "<｜begin▁of▁sentence｜>", ""),
	"a word on each line": endless(() => "switch"),
	"two Chinese characters": endless(() => "商店", ""),
	"a Chinese word and a comma": endless(() => "仓库", "，"),
	"a word between bare commas": endless(() => "null", ","),
	"a short Chinese answer": endless(() => "可以先重启服务。", ""),
	"an apology": endless(() => "I apologize for the confusion. Here is the corrected version:", "\n\n"),
	"a bullet": endless(() => "- Make sure that the service is running"),
	"a heading and its line": endless(() => "## Summary\n\nAll tests pass and the change is ready for review.\n"),
	"a sentence about retrying": endless(() => "The command failed, retrying with the correct path"),
	"a sentence that names a line": endless(() => "The bug is in server.ts:42 where the port is read"),
	"a sentence in quotation marks": endless(() => '"Done" is what I will report once the build is green.'),
	"an indented sentence": endless(() => "  The build has finished."),
	"a sentence after a lead about output": `Here is the output:\n${endless(() => "I have finished the task and verified the result.")}`,
	"a status in brackets": endless(() => "[Tool call] Reading the file now."),
	"a quoted intention": endless(() => "> I need to verify this first."),
	"a ticked line": endless(() => "✓ Task complete."),
	"a link": endless(() => "[docs](https://example.com/docs)"),
	"an emoji": endless(() => "✅", " "),
	"an exclamation mark": endless(() => "!", ""),
	"a closing tag": endless(() => "</｜DSML｜parameter>"),
	"closing think tags": endless(() => "</think>"),
	"a line break tag": endless(() => "<br>", ""),
	"a short call": endless(() => invoke("bash", "command", "git status")),
	"a long call": endless(() => invoke("write", "content", SCRIPT)),
	"a call with a counter": endless((i) => invoke("read", "path", "notes/part.md") + i),
	"a JSON call in tags": endless(
		() => '<tool_call>\n{"name": "bash", "arguments": {"command": "ls -la"}}\n</tool_call>',
	),
	"a bare JSON call": endless(() => '{"name": "read", "arguments": {"path": "src/index.ts"}}'),
	"a call in Cline's form": endless(() => "<read_file>\n<path>src/main.py</path>\n</read_file>"),
	"a summary in tags": endless(
		() =>
			"<result>\n  <status>complete</status>\n  <summary>The migration was applied to the staging database and every table has been checked against the schema.</summary>\n  <next>Nothing further is needed.</next>\n</result>",
	),
	"a fenced command": endless(() => "```bash\nnpm run build\n```\n"),
	"a details block": endless(
		() =>
			"<details>\n<summary>Checking the build</summary>\n<p>The build is being checked and the result will follow as soon as it is known. Nothing else has changed in the meantime.</p>\n</details>",
	),
	"a counted wait": endless((i) => `Waiting for the build to finish (${i + 1})...`),
	"a range of lines that moves": endless(
		(i) => `Let me look at lines ${i * 50} to ${i * 50 + 50} of the file to find the handler.`,
	),
	"a timeout that grows": endless(
		(i) =>
			`The test fails with a timeout of ${1000 + i * 500} ms, so the limit should be ${1500 + i * 500} ms instead.`,
		" ",
	),
	"a Chinese range that moves": endless((i) => `接下来我需要查看第${i * 20}行到第${i * 20 + 20}行的内容。`, ""),
	"a pool of sign-offs": endless(() => pick(["Done.", "That's all.", "Finished.", "End of reply.", "Thanks!"]), " "),
};

export const THIRD_HEALTHY = {
	"a review with three findings each": times(
		45,
		(i) =>
			`### ${handler(i)}\n- Checks the caller's permissions before it reads anything.\n- Validates the request body against the schema.\n- Returns errors in the shared format.\n`,
	),
	"a review with six findings each": times(
		39,
		(i) =>
			`**${handler(i)}**\nThe caller is authenticated first. The body is validated next. Errors are logged with the request id. The transaction is rolled back on failure. There is a unit test. No change is needed here.\n`,
	),
	"a review that thinks aloud": times(
		39,
		(i) =>
			`Now ${handler(i)}. Let me check whether it awaits the database call. It does. Let me check whether it handles the error. It does. Moving on.`,
	),
	"a review of plain words": times(
		25,
		(i) => `Next is the ${noun(i)} handler. I need to check that it validates its input. It does, so it is fine.`,
	),
	"a review of numbered handlers": times(
		60,
		(i) => `- [x] handler${i + 1}: validates its input, checks the session and returns JSON.`,
	),
	"a numbered review": times(
		60,
		(i) => `${i + 1}. \`${handler(i)}\`: still uses the old logger. Needs to be migrated again. Not done yet.`,
	),
	"a Chinese review": times(
		50,
		(i) => `${i + 1}. ${thing(i)}接口\n   - 已校验参数。\n   - 已检查权限。\n   - 错误处理正常，无需修改。`,
	),
	"a Chinese review that thinks aloud": times(
		50,
		(i) => `接下来是${thing(i)}。让我看看有没有校验参数。有。让我再看看有没有检查权限。也有。没问题。`,
	),
	"test results": times(70, (i) => `✓ returns the right status for case ${i + 1} (${pick([2, 3, 5, 8])} ms)`),
	"TAP results": times(90, (i) => `ok ${i + 1} - the parser accepts the sample document`),
	"numbered test cases": times(
		45,
		(i) => `Test case ${i + 1}: send the request with fixture ${i + 1} and expect a 200 response.`,
	),
	"a schedule": times(52, (i) => `Week ${i + 1}: read chapter ${i + 1} and do the exercises at its end.`),
	"a Chinese schedule": times(90, (i) => `第${i + 1}天：背诵第${i + 1}单元的单词，并完成课后练习。`),
	"a changelog of bumps": times(
		50,
		(i) => `## 1.4.${50 - i}\n\n- Updated the dependencies to their latest versions.\n`,
	),
	"a repayment plan": times(
		72,
		(i) => `In month ${i + 1} you pay 250 dollars, which leaves a balance of ${18_000 - 250 * (i + 1)} dollars.`,
	),
	"an API reference": times(
		40,
		(i) =>
			`#### POST /v1/${handler(i)}\n\nRequires a bearer token.\n\nReturns 200 on success, 401 if the token is missing, and 422 if the body is invalid.\n`,
	),
	"a quiz": times(
		40,
		(i) =>
			`${i + 1}. How often do you use the ${noun(i)} page${i < 25 ? "" : " on a phone"}?\nA. Every day\nB. Every week\nC. Every month\nD. Never\n`,
	),
	"a song with a chorus": times(
		10,
		(i) =>
			`Oh the ${noun(i)} came down from the ${noun(i + 10)} at dawn\n\nRoll on, roll on, you rusty old train\nCarry me home through the wind and the rain\nRoll on, roll on, to the end of the line\nWhere the lamps are lit and the weather is fine\n`,
	),
	"a fenced Java trace": `\`\`\`\njava.lang.StackOverflowError\n${times(400, () => "\tat com.shop.Tree.walk(Tree.java:31)")}\n\`\`\``,
	"a Node trace": `RangeError: Maximum call stack size exceeded\n${times(200, (i) => `    at ${i % 2 ? "visit" : "walk"} (/app/tree.js:${i % 2 ? 9 : 17}:5)`)}`,
	"a Python trace": times(150, () => '  File "/srv/app/tree.py", line 12, in depth\n    return 1 + depth(node.parent)'),
	"a Go trace": times(120, () => "main.walk(0xc000012345)\n\t/home/app/main.go:14 +0x2a"),
	"identical cards": times(
		16,
		() =>
			'<article class="card">\n  <img src="placeholder.png" alt="Product">\n  <h3>Product name</h3>\n  <p>A short description of the product goes here. It can run to two sentences.</p>\n  <button>Add to cart</button>\n</article>',
	),
	"identical cards in Vue": times(
		14,
		() =>
			'<el-card shadow="hover">\n  <template #header>商品名称</template>\n  <el-text>这里是商品的简短介绍，可以写两句话。点击下方按钮即可购买。</el-text>\n  <el-button type="primary">加入购物车</el-button>\n</el-card>',
	),
	"a quoted log": times(90, () => "> Could not reach the registry. Trying again in five seconds."),
	"a log after a lead": `The service printed this:\n\n${times(80, () => "Connection to the database failed. Will try again shortly.")}`,
	"a log with attempts": times(60, (i) => `Attempt ${i + 1} of 60 failed: connection timed out. Retrying...`),
	"a log of two lines": times(60, () => "Error: socket hang up\nReconnecting to the broker..."),
	"a syslog": times(80, (i) => `Mar  3 04:10:${10 + (i % 50)} web1 sshd[812]: Connection closed by peer.`),
	"a Chinese log": `日志如下：\n\n${times(120, (i) => `连接数据库失败，正在进行第${i + 1}次重试。`)}`,
	"compiler warnings": times(
		50,
		(i) =>
			`src/${handler(i)}.ts(3,10): error TS2305: Module has no exported member 'Logger'.\nDid you mean to use the default import instead?`,
	),
	"a table with equal rows": `| a | b | c |\n|---|---|---|\n${times(300, () => "| n/a | n/a | n/a |")}`,
	"a table without outer bars": `name | state\n--- | ---\n${times(200, (i) => `node ${i + 1} | healthy and taking traffic from the balancer`)}`,
	"fenced zeros": `\`\`\`json\n[${times(4000, () => "0", ", ")}]\n\`\`\``,
	"SQL rows": times(
		90,
		(i) => `INSERT INTO seats (id, state, note) VALUES (${i + 1}, 'free', 'This seat has not been booked yet');`,
	),
	"YAML services": times(
		40,
		(i) => `${handler(i)}:\n  image: shop/base\n  restart: always\n  env_file: .env\n  networks:\n    - backend`,
	),
	"shell commands": times(120, (i) => `mv photos/img_${i + 1}.jpeg archive/holiday/img_${i + 1}.jpg`),
	"a command for each service": times(
		30,
		(i) =>
			`Restart the ${handler(i)} service:\n\n\`\`\`bash\ndocker compose restart\n\`\`\`\n\nThen wait until it is healthy.\n`,
	),
	"a list of links": times(90, (i) => `- [Chapter ${i + 1}](https://example.com/book/chapter-${i + 1}.html)`),
	subtitles: times(
		60,
		(i) => `${i + 1}\n00:${10 + (i % 50)}:00,000 --> 00:${10 + (i % 50)}:04,000\n(The music goes on playing softly)\n`,
	),
	"FizzBuzz to 900": times(900, (i) => ((i + 1) % 3 ? "" : "Fizz") + ((i + 1) % 5 ? "" : "Buzz") || i + 1),
};
