import { expect, it } from "vitest";
import { termsOf } from "../../src/task/terms.ts";
import { DEFECTS } from "../../src/task/words/defects.ts";
import { GRAMMAR } from "../../src/task/words/grammar.ts";
import { SUBJECTS } from "../../src/task/words/subjects.ts";
import { TURNS } from "../../src/task/words/turns.ts";
import { VERBS } from "../../src/task/words/verbs.ts";

const LISTS = [VERBS, GRAMMAR, DEFECTS, SUBJECTS, TURNS].flatMap((lists) => Object.entries(lists));

it("gives every list its own name", () => {
	expect(new Set(LISTS.map(([name]) => name)).size).toBe(LISTS.length);
});

it("can match every listed phrase", () => {
	const unmatched = LISTS.flatMap(([name, list]) =>
		list.split(/,\s+/).filter((phrase) => {
			const [term] = termsOf(phrase);
			return term?.text !== phrase || !term.tags.some((tag) => tag === name);
		}),
	);
	expect(unmatched).toEqual([]);
});

it("reads a negation as one word, however it is spelled", () => {
	expect(termsOf("It did not do it, and does not load")).toEqual(termsOf("It didn’t do it, and doesn't load"));
});

it("reads Traditional characters as Simplified ones", () => {
	expect(termsOf("請幫我修復這個錯誤")).toEqual(termsOf("请帮我修复这个错误"));
});
