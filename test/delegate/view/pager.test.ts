import { visibleWidth } from "@earendil-works/pi-tui";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createPager, linesOf, wrapLine } from "../../../src/delegate/view/pager.ts";
import { wrapUnderColumn } from "../../../src/ui/columns.ts";

const theme = { fg: (_color, text) => text };
const line = fc
	.array(fc.constantFrom("word ", "中文", "😀", "x", "  "), { maxLength: 30 })
	.map((parts) => parts.join(""));

test("any scrolling shows the same rows as wrapping the whole text would", () => {
	const move = fc.oneof(fc.integer({ min: -30, max: 30 }), fc.constantFrom(-Infinity, Infinity));
	const [width, height] = [20, 6];
	return fc.assert(
		fc.property(fc.array(line, { minLength: 1 }), fc.array(move), (texts, moves) => {
			const all = texts.flatMap((text) => wrapLine(text, width));
			const pager = createPager(theme, "top");
			let top = 0;
			for (const rows of moves) {
				pager.scroll(rows);
				top = Math.max(0, Math.min(top + rows, all.length - height));
				expect(pager.render(linesOf(texts.join("\n"), "text"), width, height)).toEqual(all.slice(top, top + height));
			}
		}),
		{ seed: 1 },
	);
});

test("a frame reads only the lines in view, and follows the end until the user scrolls up", () => {
	let reads = 0;
	const lines = (length) => ({ length, at: (index) => ({ text: `${++reads && index}`, color: "text" }) });
	const pager = createPager(theme, "end");
	expect(pager.render(lines(1e6), 80, 2)).toEqual(["999998", "999999"]);
	expect(reads).toBe(2);
	expect(pager.render(lines(1e6 + 1), 80, 2)).toEqual(["999999", "1000000"]);
	pager.scroll(-1);
	pager.render(lines(1e6 + 1), 80, 2);
	expect(pager.render(lines(2e6), 80, 2)).toEqual(["999998", "999999"]);
});

test("a wrapped line keeps its indent", () => {
	expect(wrapLine("  一二三四五 six", 12)).toEqual(["  一二三四五", "  six"]);
});

test("no control code of a model's reaches the terminal", () => {
	const text = "a\u001b[2Jb\u001b]0;title\u0007c\rd\u009b1me\u001b\n[31mf\u202eg";
	expect(createPager(theme, "top").render(linesOf(text, "text"), 80, 5)).toEqual(["abcde", "[31mfg"]);
});

test("a wrapped line fits, stays under its column and loses nothing", () => {
	return fc.assert(
		fc.property(line, fc.integer({ min: 20, max: 80 }), (text, width) => {
			const whole = `模型 a  ${text.replaceAll("  ", "")}`;
			const rows = wrapUnderColumn(whole, width);
			expect(Math.max(...rows.map(visibleWidth))).toBeLessThanOrEqual(width);
			for (const row of rows.slice(1)) expect(row).toMatch(/^ {8}(?:\S|$)/);
			expect(rows.join("").replaceAll(" ", "")).toBe(whole.replaceAll(" ", ""));
		}),
		{ seed: 1 },
	);
});
