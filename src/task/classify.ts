import { bandOf } from "./band.ts";
import { clausesOf } from "./clauses.ts";
import { complexityCue } from "./complexity.ts";
import { readRequest } from "./request.ts";
import type { Task } from "./types.ts";
import { workOf } from "./work.ts";

/** Judges a message by its author's own words, in English or Chinese. Pure, and linear in the length of the text. */
export function classify(text: string): Task {
	const request = readRequest(text);
	const clauses = clausesOf(request.prose);
	const { band, cues } = bandOf(request, clauses);
	const size = complexityCue(request, clauses);
	const { work, cues: workCues } =
		band === "weak" ? { work: "routine" as const, cues: [] } : workOf(clauses, size !== undefined);
	return {
		band,
		complexity: size || work === "complex" ? "complex" : "simple",
		work,
		cues: [...new Set([...cues, ...workCues, ...(size ? [size] : [])])],
	};
}
