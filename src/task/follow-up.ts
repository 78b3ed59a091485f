import { bandOf } from "./band.ts";
import { type Clause, clausesOf } from "./clauses.ts";
import { readRequest } from "./request.ts";
import { has } from "./terms.ts";

/** True only for a clear new task. Follow-ups, steering, corrections and anything doubtful are false. */
export function isNewTask(text: string): boolean {
	const request = readRequest(text);
	const clauses = clausesOf(request.prose);
	if (bandOf(request, clauses).band === "weak") return false;
	const terms = clauses.flatMap((clause) => clause.terms);
	if (terms.slice(0, 6).some((term) => has(term, "fresh"))) return true;
	if (has(terms[0], "steering") || terms.some((term) => has(term, "recall"))) return false;
	const main = clauses.find((clause: Clause) => clause.orders.length > 0 || clause.question);
	return main !== undefined && main.terms.length > 2 && !main.terms.slice(0, 3).some((term) => has(term, "pronoun"));
}
