import { bandOf } from "./band.ts";
import { clausesOf } from "./clauses.ts";
import { complexityCue, sizeOf } from "./complexity.ts";
import { readRequest } from "./request.ts";
import type { Task } from "./types.ts";
import { workOf } from "./work.ts";

/** Judges a message by its author's own words, in English or Chinese. Pure, and linear in the length of the text. */
export function classify(text: string): Task {
	const request = readRequest(text);
	const clauses = clausesOf(request.prose);
	const size = sizeOf(request, clauses);
	const { band, cues } = bandOf(request, clauses);
	const typed = band === "weak" ? undefined : workOf(clauses, size);
	const complex = complexityCue(clauses, size);
	return {
		band,
		complexity: complex || typed?.work === "complex" ? "complex" : "simple",
		work: typed?.work ?? "routine",
		cues: [...new Set([...cues, typed?.cue, complex])].filter((cue) => cue !== undefined),
	};
}
