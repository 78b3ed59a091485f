import type { Band, Work } from "../../src/task/types.ts";

/** Model-written and model-labelled requests, one a line, under their band and work type. */
const LINES: Partial<Record<`${Band} ${Work}`, string>> = {
	"spec routine": `
		is the README up to date?
		review the docs for accuracy
		检查文档里有没有过时的内容
		The login form throws a 500 when the email has a plus sign
		build fails on windows after the node upgrade
		Search is slow once there are more than 10k rows
		nothing happens when i click save
		I can't log in anymore
		the avatar isn't showing up on the profile page
		My cron job ran twice last night
		Totals are off by one cent on some invoices
		Get the integration tests passing
		Make the parser faster
		Make the failing tests pass
		why does useEffect fire twice here
		How do I add a route in this framework?
		Is the session token stored anywhere on disk?
		where do we validate the webhook signature
		do we still need the polyfills
		What's the difference between these two hooks?
		I don't understand what this reducer is for
		Give me an overview of this repo
		Do a security review of the upload handler
		Could you take a look at my last commit and tell me if anything is off?
		Don't add anything yet, just explain how the cache is invalidated
		Split utils.py into smaller modules
		Get rid of the unused imports
		rename getUser to fetchUser everywhere
		Upgrade react to 19
		Replace moment with date-fns
		Run the tests and fix whatever fails
		After I added the middleware, every request returns 401
		I tried to create a user but it says permission denied
		点击保存按钮没有反应
		登录之后页面一直转圈
		添加商品的时候报错了
		这个函数是干嘛的
		这段代码有什么问题吗
		怎么给接口加上鉴权
		帮我看看为什么构建失败
		不要改代码，先解释一下缓存的逻辑
		把重复的逻辑抽成一个函数
		删除没用到的依赖
		帮我 review 一下这次的改动
		我加了中间件以后接口返回 401
		列表滚动的时候很卡，优化一下
		這個錯誤是什麼意思
		為什麼部署後讀不到環境變數
		請幫我重構這個模組
		目前的實作有支援多執行緒嗎？
		the app is showing a white screen after I log in
		when i click the delete button it deletes the wrong row
		Login redirects to /home rather than /dashboard
		images don't load on safari
		my tests hang forever on CI but pass locally
		something is off with the pagination
		This returns an empty array even though there are rows in the table
		getting a CORS error from the frontend
		Please look at this file and see what can be improved
		what does this do
		clean this up
		Can you make this function more readable?
		Make this code more efficient
		go through the codebase and list all the TODOs
		is this safe to delete?
		can this be simplified
		I think there's a better way to do this loop, thoughts?
		@src/app.tsx lint errors
		tell me about this project
		Familiarize yourself with the codebase
		Update the dependencies
		update all packages to latest
		Address the PR feedback
		get the build working again
		help me with this error
		Your task is to find all callers of parseConfig and report file and line
		You are a senior reviewer. Read the diff and report any correctness problems. Do not modify files.
		Can I use sqlite with this?
		do a deep dive on the auth flow
		这段代码看不懂
		运行不起来
		页面样式乱了
		这里为什么要用 useMemo
		接口返回的数据和数据库里的不一样
		分析下这个项目的结构
		这个项目是做什么的
		代码太乱了，整理下
		看下这个报错
		npm install 之后启动报错
		点击新增按钮后弹窗没有关闭
		修改密码功能有bug
		创建订单接口返回500
		有没有更简洁的写法
		项目里用到了哪些第三方库
		这样写有问题吗
		看看这个文件
		解决一下编译警告
		更新依赖到最新版本
		登入後會跳回首頁，不知道為什麼
		Bump the lockfile and update vite to the latest
		讲解一下订单的创建流程
		请说说插件初始化流程
		滚动到底部后不再添加数据，没有反应`,
	"react routine": `
		Implement the plan in docs/billing-plan.md
		Implement the following plan: Plan: cache the totals
		Build a booking platform where clinics publish free slots, patients reserve and pay for them, and staff see each day in a calendar with reminders by email
		按需求完成这个项目
		Add a --json flag to the list command
		Can you add pagination to the orders table?
		I want a dark mode toggle in the header
		I'd like to add rate limiting to the public API
		We need an endpoint that returns the current user
		In the settings page add a button to export the data
		hey could you pls craete a script that resizes all the photos
		Start implementing the CSV importer
		Write unit tests for the date helpers
		Show a toast when the upload fails
		Add error handling to the fetch calls
		Add a retry, and if it still fails, log a warning
		Make the sidebar collapsible
		Remove the shadow from the cards
		Change the default port to 8080
		Users should be able to reset their password by email
		It would be nice if the table remembered its sort order
		Dockerize this service
		Allow users to edit their comments
		Add pagination to the articles
		Debounce the search input
		Use the GitHub API to build a list of my starred repos
		Look at the existing providers and add one for Mistral
		Create fix-errors.ts with an empty main function
		Design a landing page for my bakery
		给列表加一个搜索框
		写个脚本批量重命名图片
		能不能帮我实现一个导出 Excel 的功能？
		把按钮颜色改成蓝色
		去掉卡片的阴影
		上传失败时弹出一个提示
		希望表格可以按时间排序
		参考现有的接口，新增一个删除用户的接口
		为工具函数补充单元测试
		幫我寫一個爬蟲抓取匯率
		請新增一個深色模式的開關
		I need a python script to download youtube subtitles
		a button to clear all filters would be great
		the title should be bold and centered
		Clicking the logo should go to the home page
		Let's do a settings screen with theme and language options
		Could you modify the script so it also accepts a directory?
		Move the search bar to the top
		Replace the logo with the new one
		Use tailwind for the login page
		Improve the look of the dashboard
		Set up eslint and prettier
		Add a check that throws an error if the file is missing
		Create an error page for failed payments
		There is no way to log out. Add a logout button.
		Install tailwind and configure it
		Now we need to handle refunds
		I'm building a recipe app and want users to upload photos
		Can we get a confirmation dialog before deleting?
		Test coverage is low, add more tests for the service layer
		make a function that checks whether a string is a palindrome
		Review the current navbar and add a link to the blog
		Build a todo app with React
		let's work on adding stripe checkout
		I want the modal to close on escape
		Only admins should see the billing tab
		做一个贪吃蛇游戏
		首页加个轮播图
		用python写一个快速排序
		点击按钮后跳转到详情页
		字体大一点
		表格需要分页
		我需要一个登录页面
		把标题改成“欢迎回来”
		增加错误日志，方便排查问题
		优化一下首页的UI
		用户列表增加按状态筛选的功能，没有数据的时候显示空状态
		加一个校验，如果手机号格式不正确就提示错误
		默认语言改为英文
		给这个类写单元测试
		帮我配置 eslint
		可以讓使用者上傳大頭貼嗎？
		删除按钮加上二次确认
		Duplicate the staging config for a preview environment
		给登录页换个配色
		草稿也要能导出`,
	"weak routine": `
		hi
		thanks!
		who are you?
		asdf
		The date picker shows yesterday's date
		continue
		continue task 22
		go ahead
		commit and push
		run the tests
		Can you restart the dev server?
		Create a branch for the billing work
		open a PR
		build the project
		git status
		@notes.md
		你好
		继续
		提交代码并推送
		启动项目
		新建一个分支
		繼續執行
		ok
		do the next task
		yes please
		npm run dev
		deploy to vercel
		push to github
		commit all changes with a good message
		kill port 3000
		let's get started on issue 12
		write a commit message
		test
		merge main into this branch
		好
		运行一下
		帮我提交到 git
		开始任务3
		重启服务
		用中文回答
		生成 commit message
		帮我修改一下
		把 8080 端口关掉
		start a new server`,
	"spec plan": `
		Plan the migration to Postgres
		Should we use Kafka or SQS for the order events?
		What's the best approach for adding offline support?
		Make a plan for splitting the monolith
		Let's brainstorm how onboarding could work
		Review the architecture of the sync service
		帮我规划一下下个版本的功能
		状态管理用 Redux 还是 Zustand，哪个更合适？
		先别写代码，给我一个重构方案
		評估一下改用 GraphQL 的可行性
		How should I structure this project?
		What database should I use for time series?
		Don't code yet. Think about how we could add multiplayer and give me options
		come up with a plan to add i18n
		Which is better for us, REST or gRPC?
		I want to add payments. Let's plan it first.
		先出个方案，不要写代码
		这个功能应该怎么设计
		制定一个开发计划
		I want to add full-text search. Should we use Meilisearch?
		I need a queue for emails. Where should I put the workers?
		我想做一个记账应用，你推荐什么技术
		帮我设计一个灰度发布方案
		缓存这块有没有必要单独拆出去`,
	"react plan": `
		Write a design doc for the notification service
		Design the schema for a multi-currency ledger
		Draft a PRD for team workspaces
		设计一下支付系统的架构
		写一份消息推送的设计文档
		Let's start with a design doc
		把结论写入设计文档`,
	"react docs": `
		Write a README for this project
		Add docstrings to the public functions
		Update the changelog for 2.1
		Add a build badge to the README
		Document how to add a plugin
		Translate the user guide into Spanish
		给这个模块加上注释
		更新一下 README
		幫我寫一份使用說明
		write up how the deploy works in docs/deploy.md
		Create a CLAUDE.md for this repo
		add comments to this code
		generate API docs
		Update the README with the new install steps
		add a section about testing to the README
		Write a blog post announcing v2
		写一份接口文档
		把 README 翻译成英文
		根据代码更新文档
		把上面的内容总结成一个 md 文档
		完善 README.md
		給所有函式加上中文註解
		梳理各个模块的职责，形成一份开发文档`,
	"spec docs": `
		Proofread CONTRIBUTING.md
		Fix the typos in the README
		润色一下这篇文章
		shorten the intro in README.md`,
	"spec vision": `
		The header overlaps the menu, see the screenshot
		[Image #1] why is this cut off?
		如图，按钮错位了
		look at this image, the layout is broken
		Open localhost:3000 in the browser and check that the form works
		看截图，这里的文字被遮挡了
		图1 里的日期不对`,
	"react vision": `
		Build the pricing page from this Figma mockup
		按照设计稿实现登录页
		make it look like the attached picture
		照着这张图片做一个页面
		Round the corners as per image`,
	"spec complex": `
		The checkout test is flaky in CI
		Track down the memory leak in the worker
		Audit the entire codebase for SQL injection
		Migrate the app from Vue 2 to Vue 3
		服务偶尔会死锁，帮我排查一下
		重构整个项目的错误处理
		Rewrite the backend in Go
		Do a thorough review of the whole codebase
		把整个项目从 JS 迁移到 TS
		Perform a full-project refactor`,
	"react complex": `
		Build a full-stack booking app from scratch
		从零搭建一个前后端分离的商城`,
};

export function linesOf(text: string): string[] {
	return text.trim().split(/\n\s*/);
}

export const EXAMPLES = Object.entries(LINES).flatMap(([label, lines]) =>
	linesOf(lines).map((text) => ({ text, label })),
);

/** Requests with strong signs of both bands. */
export const CLOSE_CALLS = linesOf(`
	設定檔放在哪裡
	I want to add a cache to the client. How do I invalidate it per user?
	The export is garbled. Add a BOM to the file
	弹窗里的文字看不见，加个背景色
	We don't have tests for the parser. Please write some.
	实现一个函数，判断字符串是否为回文`);
