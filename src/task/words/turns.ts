/** Words that place a message in its conversation. */
export const TURNS = {
	/** Announces a change of subject. */
	fresh: `new task, next task, another task, different task, separate task, new topic, different topic, unrelated,
		separately, switching gears, something else, something different, moving on, new question, another question,
		新任务, 新的任务, 下一个任务, 另一个任务, 换个话题, 换个任务, 另一件事, 新需求, 另一个问题, 题外话`,
	/** Closes the work in hand. */
	approval: `ok, okay, alright, great, good, nice, cool, perfect, awesome, excellent, thanks, thank you, works,
		worked, looks good, lgtm, done, all good,
		好, 好的, 很好, 不错, 谢谢, 可以了, 没问题, 搞定, 完美`,
	/** Steers the work in hand when it opens a message. */
	steering: `also, and, but, no, nope, wait, actually, oops, hmm, oh, sorry, hold on, yes, yeah, yep, sure, just,
		only, plus, or, then, dont, do not, not, never mind, nevermind, almost, same, what about, how about, one more,
		rather, maybe, use, try, keep, skip, leave, stop, revert, undo, additionally, honestly, we dont need,
		no need to,
		还有, 另外, 顺便, 但是, 但, 不过, 不对, 不是, 不行, 等等, 等一下, 再, 也, 而且, 并且, 同时, 然后, 那, 那么,
		不要, 不用, 别, 算了, 是的, 对了, 还是, 同样, 嗯, 改用, 换成, 改成, 就用, 没改好`,
	/** Refers to earlier turns wherever it stands. */
	recall: `again, still, instead, as well, you just, you did, you made, you added, you wrote, you changed, you said,
		you mean, you missed, you forgot, you broke, you removed, you suggested, you mentioned, you created, did you,
		your change, your fix, your plan, your suggestion, i meant, i said, i asked, the above, same error, the rest,
		that one, this one, first one, second one, last one, option a, option b, option 1, option 2, the plan,
		the fix, the change, these changes, didnt work, while youre at it, do the same, same thing, same for,
		same way, the other one, the others, other way, the remaining, you were, you used, you proposed, your code,
		your solution, your approach, your last, your previous, previous version, back to how, last change,
		same problem, same issue, the rest of it, doesnt help, didnt help, anyway, slightly, your above, we discussed,
		you gave, you recommended, you listed, your recommendation, your answer, your assessment, your proposal,
		your analysis, earlier, one last, what else, anything else, no change, a little, a bit, the original,
		仍然, 依然, 依旧, 又, 刚才, 刚刚, 上面, 上述, 你说的, 你写的, 你改的, 我是说, 我的意思, 剩下, 剩余, 其余,
		同样, 改回, 第一个, 第二个, 第一种, 第二种, 方案一, 方案二, 这个方案, 这样, 你的修改, 你的代码, 你的方案,
		你刚, 一点, 稍微, 还是, 也, 大一点, 小一点, 宽一点, 窄一点, 深一点, 浅一点, 以上, 前面的, 你给的, 你提的,
		你提出, 你提到, 你的建议, 你建议的, 你的分析, 你改了, 相关结论, 这些问题, 这一行, 这行, 这三个, 这两个,
		这几个, 新问题, 对吧, 上一步, 上一条, 上次, 还没, 新增的, 也要`,
	/** The pronouns that may also stand before a noun. */
	demonstrative: `this, these, 这, 这个, 这些`,
	pronoun: `it, its, that, thats, this, them, they, those, these, here, both,
		它, 它们, 这, 这个, 那个, 这些, 那些, 这里, 那里, 他, 他们`,
};
