import { describe, expect, it } from "vitest";
import { classify } from "../../src/task/classify.ts";
import { CLOSE_CALLS, EXAMPLES } from "./examples.ts";

describe("band and work type", () => {
	it.each(EXAMPLES)("$label: $text", ({ text, label }) => {
		const { band, work } = classify(text);
		expect(`${band} ${work}`).toBe(label);
	});

	it.each(CLOSE_CALLS)("a close call is weak: %s", (text) => {
		expect(classify(text)).toMatchObject({ band: "weak", cues: expect.arrayContaining(["a close call"]) });
	});
});

describe("complexity", () => {
	it.each([
		["a short single ask", "Add a logout button", "simple"],
		["a short ask with a long paste", `Fix this\n\`\`\`\n${"some long log line\n".repeat(500)}\`\`\``, "simple"],
		["architecture", "Explain the architecture", "complex"],
		["architecture in Chinese", "設計一下支付系統的架構", "complex"],
		["a whole system", "Review the entire codebase", "complex"],
		["many orders", "Add a login page, write tests, update the router and remove the old form", "complex"],
		["a list", "Add these:\n1. login\n2. logout\n3. sign-up\n4. password reset", "complex"],
		["length", `Add a report. ${"The finance team reads one row for each region. ".repeat(12)}`, "complex"],
	])("%s", (_, text, complexity) => expect(classify(text).complexity).toBe(complexity));
});

describe("cues", () => {
	it("name what decided the band and the work type", () => {
		expect(classify("Write a README").cues).toEqual(['verb "write"', 'prose "readme"']);
		expect(classify("why is the login broken?").cues).toEqual(['defect "broken"', 'question "why"']);
	});

	it("say so when nothing decided", () => {
		expect(classify("")).toEqual({
			band: "weak",
			complexity: "simple",
			work: "routine",
			cues: ["no kind of work named"],
		});
	});
});

describe("pasted material", () => {
	it.each([
		"TypeError: Cannot read properties of undefined (reading 'id')\n    at render (app.js:10:5)",
		'```\nTraceback (most recent call last):\n  File "a.py", line 1\n```',
		"$ npm run build\nnpm ERR! code ELIFECYCLE",
		"src/a.ts(3,1): error TS2304: Cannot find name 'create'.",
	])("takes error output as a defect: %j", (text) => {
		expect(classify(text)).toMatchObject({ band: "spec", cues: expect.arrayContaining(["pasted error"]) });
	});

	it.each([
		["code that throws", 'Add a timeout option\n```ts\nthrow new Error("fix the broken build");\n```'],
		["unfenced code", "Add a timeout option\nfunction fixBug() {\n  // why does it crash?\n  return error;\n}"],
		["an unclosed fence", "Add a timeout option\n```\nfix the broken build, why does it crash"],
		["an editor's state", "## Active selection:\nfix the crash\n\n## My request for Codex:\nAdd a timeout option"],
		["a file that names its own closer", '<file name="a">\nx </file> fix the crash\n</file>\nAdd a timeout option'],
		["a quotation", 'Add a banner that says "Something went wrong, why not retry?"'],
		["a tag in a sentence", "Add a <script> tag for the analytics"],
		["a 1 MB log before it", `${"2025-01-01 10:00:00 INFO served in 3 ms\n".repeat(27_000)}Add a timeout option`],
		["a 1 MB file before it", `<file name="a">\n${"fix the crash\n".repeat(75_000)}</file>\nAdd a timeout option`],
	])("finds the request despite %s", (_, text) => {
		expect(classify(text)).toMatchObject({ band: "react", work: "routine", complexity: "simple" });
	});

	it("finds no request in a skill without arguments", () => {
		expect(classify('<skill name="a" location="/a">\nFix every bug.\n</skill>').band).toBe("weak");
	});

	it("tells an image to look at from an image to use", () => {
		expect(classify('<file name="/a/b.png"></file>\nwhy is the menu cut off?').work).toBe("vision");
		expect(classify("Make the header match header.png").work).toBe("vision");
		expect(classify("Add logo.png to the header").work).toBe("routine");
	});
});
