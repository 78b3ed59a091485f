// Reads and completes the arguments of a command.
import type { AutocompleteItem } from "@earendil-works/pi-tui";

export type Choice = [word: string, description: string];

/** Completes the last word of `typed`, from the choices that follow the words before it. */
export function completeWord(typed: string, choices: (before: string) => Choice[]): AutocompleteItem[] | null {
	const words = typed.trimStart().toLowerCase().split(/\s+/);
	const begun = words.pop() ?? "";
	const items = choices(words.join(" "))
		.filter(([word]) => word.toLowerCase().startsWith(begun))
		.map(([word, description]) => ({ value: [...words, word].join(" "), label: word, description }));
	// While a list is open, Enter takes its item instead of running the command.
	return items.some(({ label }) => label.toLowerCase() !== begun) ? items : null;
}

/** The first word in lower case, and the rest as it was typed. */
export function splitFirst(text: string): [word: string, rest: string] {
	const [word = ""] = text.trim().split(/\s/, 1);
	return [word.toLowerCase(), text.trim().slice(word.length).trim()];
}

export function notOneOf(command: string, known: string[], given: string): Error {
	const found = given ? `, not ${JSON.stringify(given.slice(0, 80))}` : "";
	return new Error(`${command} takes one of ${known.join(", ")}${found}.`);
}
