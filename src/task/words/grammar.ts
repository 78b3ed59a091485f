// The small words that give a request its shape.
export const GRAMMAR = {
	/** An order follows. */
	lead: `please, pls, plz, kindly, can you, could you, would you, will you, can u, could u, can we, could we, shall we,
		lets, let us, help me, help us, your help, want to, wanna, like to, love to, need to, needs to, have to, going to,
		you to, we should, you should, we must, you must, we can, you can, we could, task is to, goal is to, job is to,
		possible to, possible for you to, time to, try to, trying to, go ahead and, feel free to, mind, help to, also want,
		also need, just want, just need, would be to, it should, what about, how about, we want, we need, i want, i need,
		id like, would like, wish to, is it possible to, would it be possible to, you think we can, you think you can,
		be great if you, be nice if you, how about we, why dont we, need you to, want you to, like you to, ready to,
		intend to, please help, i plan to, we plan to, can you help me, could you help me, would like you to,
		id like you to, dont forget to, 请, 帮我, 帮忙, 麻烦, 给我, 替我, 为我, 帮我们, 我想, 我要, 想要, 需要, 希望, 能否,
		能不能, 可不可以, 可以, 别忘了, 是否可以, 是否能, 是不是可以, 可否, 须要, 打算, 准备, 尝试, 试着, 协助, 帮助我,
		请你, 要求你, 你来`,
	/** Hands its place to a verb that follows, as in "start implementing". */
	helper: `start, begin, continue, try, keep, help, go, finish, start by, begin by, work on, help with, help me with`,
	/** The inquiries that only retell their object. */
	telling: `explain, describe, summarize, summarise, understand, tell me, walk me through, 解释, 介绍, 讲解, 总结, 了解,
		理解`,
	/** The orders to build that extend something, and so draft no plan or document. */
	adding: `add, insert, append, 添加, 增加, 新增, 加上, 加入, 加个, 加一, 加点, 补充, 补上`,
	/** The orders that hand their object over: "give me a plan". */
	giving: `give, provide, propose, suggest, 给出, 提供`,
	/** Is a verb wherever it stands. */
	plainVerb: `add, create, implement, generate, write, refactor, explain, investigate, analyze, remove, make a,
		make an`,
	/** The word before it is a subject, not an order. */
	predicate: `is, are, was, were, has, isnt, arent, does, doesnt, doesnt work, isnt working, fails, failed, failing,
		keeps, not working, crashes, seems, looks, looks good, sounds, sounds good, lgtm, approved, should, wont, is missing, is empty, is blank, throws, hangs, dont show,
		doesnt show, dont reflect, dont load, doesnt load`,
	speaker: `i, we, you, they, im, ive, weve, user, users, youre, i will, ill, 我, 我们, 你`,
	preposition: `in, on, at, for, with, of, into, by, about, from, to, 把, 将, 给, 对, 在, 用`,
	/** Says nothing, and leaves the next word at the head of its clause. */
	filler: `ok, okay, alright, so, now, just, first, next, finally, also, well, hey, hi, hello, great, good, cool, nice,
		perfect, thanks, thank you, yes, yeah, yep, sure, actually, maybe, quickly, carefully, thoroughly, simply, fully,
		properly, manually, briefly, completely, deeply, only, task, todo, goal, step, you, claude, hmm, oh, again, instead,
		awesome, excellent, lastly, additionally, basically, immediately, really, dear, cursor, copilot, codex, honestly,
		好, 好的, 现在, 先, 首先, 接下来, 再, 那, 那么, 你, 我, 我们, 也, 就, 直接, 仔细, 详细, 重新, 你好, 谢谢, 嗯, 一下,
		吧, 深入, 全部, 都, 逐步, 简单, 快速, 只`,
	/** Starts a clause. */
	joint: `and, then, but, however, 然后, 并且, 并, 同时, 但是, 但, 不过, 而且, 另外`,
	/** What follows is supposed, not reported. */
	condition: `if, if you, unless, in case, so that, to avoid, to prevent, without, 如果, 若, 假如, 避免, 防止, 以免,
		方便, 便于, 以便, 为了`,
	/** What follows is material to work from, not the thing to work on. */
	source: `based on, according to, as per, per, from, following, using, like, described in, outlined in, against,
		given, 根据, 按照, 依照, 依据, 参考, 参照, 基于, 按, 照`,
	negation: `dont, never, no need to, not, before you, before we, 不要, 不用, 不需要, 无需, 别, 不必, 请勿, 不许, 禁止,
		不急着`,
	/** What follows in a Chinese clause is past, absent or a purpose, and so no order. */
	aside: `已经, 已, 刚, 之前, 没有, 还没, 不再, 方便, 便于, 以便, 用于, 用来, 为了`,
	/** Ends a Chinese phrase that only says when something happens. */
	moment: `时, 的时候, 时候, 后, 之后, 以后`,
	/** A Chinese verb is a noun or a past event beside one of these. */
	particle: `的, 了, 过, 完, 中`,
	article: `the, a, an, all, every, each, my, our, some, 这个, 那个, 这些, 该`,
	/** Asks a question from the head of an English clause. */
	opener: `what, whats, how, hows, where, wheres, which, who, is, are, does, did, was, were, has, isnt, arent, do we,
		do i, do you, do these, have we, have you, can i, could i, should i, should we, would it, will it, will this,
		would this, am i, can this, can it, can these, could this, could it, should this, should it, do they`,
	/** Asks a question from anywhere. */
	question: `why, how come, any idea, any ideas, what is, what are, what does, how do i, how can i, how does, how to,
		is there, are there, thoughts, your opinion, do you think, difference between, a question, quick question,
		what would, what happens, what should, wondering if, do you know, can you see, what kind, what else,
		dont understand, not sure what, not sure why, not sure how, dont know how, where to, where should, in which,
		what do, which one, 为什么, 为啥, 为何, 怎么, 怎样, 如何, 什么, 啥, 哪, 是否, 是不是, 有没有, 会不会, 多少, 几个,
		区别, 差别, 差异, 原因, 原理, 咋, 对不对, 有无, 疑问, 干嘛, 干啥, 何时, 多久, 可否说明, 能不能用, 差在, 意思,
		能否解释, 干什么, 多大, 可以实现吗, 能实现吗, 哪里, 对吧, 是吧, 怎么样`,
	/** Asks a question whose answer is a decision. */
	choice: `which is better, how should we, how should i structure, how should i design, how should i approach,
		how should i organize, how should i architect, how would you, how would we, how hard, how difficult,
		what are our options, what are my options, what should we, what would it take, how could we, how might we,
		should i use, is it worth, what do you think about, what do you recommend, what would you suggest, should i go,
		should we use, should we go, should i set up, should i create, should i switch, should we switch, should i first,
		where should i, where to start, what is the best, whats the best, best way to, best approach, good idea,
		your opinion on, how feasible, what approach, which approach, what would you recommend, can you recommend,
		which should, advise on, 哪个好, 哪个更, 哪种, 怎么设计, 如何设计, 怎么规划, 如何规划, 是否考虑, 要不要, 该不该,
		什么建议, 啥建议, 什么技术, 什么框架, 什么方案, 怎么选, 如何选择, 可行吗, 你建议, 你的建议是, 你推荐, 推荐什么,
		有没有必要, 有必要吗, 更好的方案, 更好的办法, 更好的方式, 应该怎么, 应该如何, 如何选, 用哪个, 选哪个, 哪个比较,
		哪一种, 比较好, 你怎么看, 值不值得, 是否值得, 是否应该, 是不是应该, 是否可行, 该选`,
	/** Holds back any change, so the work is to look. */
	restraint: `dont code, dont code yet, dont write code, dont write any code, dont change anything,
		dont make any changes, no code changes, no code yet, without changing anything, dont implement anything,
		dont implement yet, plan first, plan it first, before we build, before you code, before coding,
		before implementing, before making any changes, just answer, dont implement any, dont start yet, dont modify files,
		dont edit anything, dont edit any files, dont change any code, dont change any files, dont modify anything,
		dont modify any code, dont modify any files, without changing any code, without changing any files,
		without making any changes, dont implement now, dont implement right now, dont implement it yet, 不要写代码,
		别写代码, 不用写代码, 不要改代码, 别改代码, 先不要改, 先不要动, 先别改, 先不写, 不用改代码, 先不要写, 先不急,
		只分析, 只需报告, 不要给代码, 不用提供, 直接回答, 先不要修改, 先别动, 先不用改, 先别写`,
	/** Makes a question of a Chinese clause that gives no order. */
	asking: `?, 吗, 呢`,
	/** States a wanted behaviour with no verb of order. */
	wish: `should, must, shall, needs to be, need to be, has to be, would be nice, would be better, would be great,
		be able to, how about, what about, instead of, i want, we want, id like, would like, i need, we need, also want,
		also need, just want, just need, it should, wish to, id prefer, dont want, dont need, i dont like, too big,
		too small, too much, too dark, too bright, too large, too wide, when the user, when a user, when users, on click,
		on hover, want users to, we dont need, id like for, 应该, 应当, 希望, 想要, 要求, 需求, 我想, 我要, 需要, 最好,
		要能, 太大, 太小, 太丑, 不好看, 好看, 美观, 也要, 可以多`,
	chat: `who are you, what are you, how are you, are you there, what can you do, whats up, what model, which model,
		are you ready, are you done, whats next, what next, what now, do next, task to follow, can you hear me, 你是谁,
		在吗, 你是什么, 你能做什么, 你会什么, 什么模型, 你叫什么, 好了吗`,
};
