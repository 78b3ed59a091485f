/** Words for something being wrong. */
export const DEFECTS = {
	defect: `bug, buggy, error, errored, exception, crash, crashes, crashed, crashing, fail, failed, failing, failure, broken,
		broke, breaks, wrong, incorrect, incorrectly, problem, issue, trouble, regression, glitch, typo, warning, traceback,
		stack trace, segfault, panic, hang, hanging, freeze, freezing, frozen, stuck, times out, timed out, timing out,
		not work, not working, doesnt work, dont work, didnt work, isnt working, arent working, wont work, stopped working,
		no longer, nothing happens, not found, unable to, unexpected, unexpectedly, weird, strange, flicker, flickering,
		slow, sluggish, laggy, too long, takes forever, conflict, vulnerability, mismatch, corrupted, misaligned, cut off,
		overlapping, overflowing, overflows, disappears, disappeared, messed up, went wrong, throws, throwing, complains,
		complaining, is missing, are missing, is blank, is empty, undefined, nan, denied, refused, not defined, out of sync,
		错误, 报错, 出错, 异常, 崩溃, 闪退, 失败, 问题, 故障, 缺陷, 不对, 不正确, 不正常, 有误, 无法, 没法, 没办法, 没有办法, 不工作,
		不生效, 没生效, 没有生效, 未生效, 无效, 失效, 不起作用, 没反应, 没有反应, 无响应, 没效果, 没有效果, 不显示, 没显示, 没有显示,
		卡住, 卡死, 卡顿, 很卡, 白屏, 黑屏, 乱码, 错位, 错乱, 闪烁, 丢失, 消失, 不见了, 找不到, 打不开, 连不上, 不了, 不起来, 不出来,
		不通过, 不过去, 不一致, 不匹配, 冲突, 警告, 太慢, 很慢, 变慢, 坏了, 坏掉, 挂了, 怎么回事, 漏洞, 溢出, 遮挡, 挡住, 当机, 跑版,
		错了, 奇怪, 不行, 错字, 错别字`,
	/** Hints at a defect, but is as common in a description of what is wanted. */
	doubt: `doesnt, does not, isnt, is not, arent, are not, wont, cant, cannot, can not, couldnt, didnt, did not, im not, wasnt,
		not being, not showing, not getting, missing, keeps, still, seems, seem, supposed to, even though, anymore, getting,
		twice, duplicate, duplicated, noticed, expected, invalid, timeout, null, blank, 404, 500, 403, 401, 400, 502,
		不能, 不会, 没有, 并没有, 不到, 好像, 似乎, 发现, 却, 总是, 一直, 还是, 仍然, 依然, 出现, 导致, 遇到, 缺少, 重复, 超时, 明明, 居然`,
	/** A defect whose cause is usually hard to find. */
	elusive: `intermittent, intermittently, flaky, flakey, flakiness, randomly, sporadic, sporadically, occasionally, sometimes,
		race condition, data race, deadlock, leak, leaking, memory leak, out of memory, oom, root cause, nondeterministic,
		only in production, only in ci, under load, works locally, corruption, bottleneck,
		偶尔, 偶发, 偶现, 有时, 有时候, 间歇, 时好时坏, 不稳定, 概率性, 竞态, 死锁, 泄漏, 泄露, 根因, 根本原因, 瓶颈`,
};
