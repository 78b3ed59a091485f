import type { Band, Work } from "../../src/task/types.ts";

/** Model-written and model-labelled requests, one a line, under their band and work type. */
const LINES: Partial<Record<`${Band} ${Work}`, string>> = {
	"spec routine": `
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
		pls refactr the order service
		expalin this regex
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
		目前的實作有支援多執行緒嗎？`,
	"react routine": `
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
		請新增一個深色模式的開關`,
	"weak routine": `
		hi
		thanks!
		who are you?
		asdf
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
		繼續執行`,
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
		評估一下改用 GraphQL 的可行性`,
	"react plan": `
		Write a design doc for the notification service
		Design the schema for a multi-currency ledger
		Draft a PRD for team workspaces
		设计一下支付系统的架构
		写一份消息推送的设计文档`,
	"react docs": `
		Write a README for this project
		Add docstrings to the public functions
		Update the changelog for 2.1
		Document how to add a plugin
		Translate the user guide into Spanish
		给这个模块加上注释
		更新一下 README
		幫我寫一份使用說明`,
	"spec docs": `
		Proofread CONTRIBUTING.md
		Fix the typos in the README
		In docs/install.md, reorder the steps
		润色一下这篇文章`,
	"spec vision": `
		The header overlaps the menu, see the screenshot
		[Image #1] why is this cut off?
		如图，按钮错位了`,
	"react vision": `
		Build the pricing page from this Figma mockup
		按照设计稿实现登录页`,
	"spec complex": `
		The checkout test is flaky in CI
		Track down the memory leak in the worker
		Audit the entire codebase for SQL injection
		Migrate the app from Vue 2 to Vue 3
		服务偶尔会死锁，帮我排查一下
		重构整个项目的错误处理`,
	"react complex": `
		Build a full-stack booking app from scratch
		Implement the plan in docs/billing-plan.md
		从零搭建一个前后端分离的商城`,
};

export function linesOf(text: string): string[] {
	return text.trim().split(/\n\s*/);
}

export const EXAMPLES = Object.entries(LINES).flatMap(([label, lines]) =>
	linesOf(lines).map((text) => ({ text, label })),
);
