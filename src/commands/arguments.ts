// Reads and completes the arguments of a command.
import type { AutocompleteItem } from "@earendil-works/pi-tui";

/** Each form of these commands' arguments, with what it does. Menus and completions read it. */
const ARGUMENTS = {
	"dsh-optimizer": {
		mode: "what becomes of Pi's identity sentence",
		"mode replace": "a thinking-style rule takes its place",
		"mode remove": "it is left out",
		"mode keep": "it stays",
		text: "your own thinking-style rule",
		opening: "how a session begins",
		"opening minimal": "DSH minimal for the first request",
		"opening core": "Pi's prompt with a few tools, until the first call",
		"opening always-minimal": "DSH minimal for the whole session",
		"opening off": "all of Pi from the start",
		preview: "show the lifted prompt",
		"preview mode": "show it under another mode, without saving",
		"preview text": "show it with another rule, without saving",
		reset: "restore the default mode and text",
		path: "show the config file, and edit it",
		generate: "make DeepSeek's minimal preset, if the install could not",
	},
	router: {
		auto: "let the first task decide",
		spec: "look first: debug, review, explain, maintain",
		react: "produce: build, create, implement",
		status: "show the state and change nothing",
	},
} satisfies Record<string, Record<string, string>>;

type CommandName = keyof typeof ARGUMENTS;

export type Choice = [word: string, description: string];

/** The words that can come after `words`, each with its description. */
export function choicesAfter(command: CommandName, words = ""): Choice[] {
	const lead = words && `${words} `;
	return Object.entries(ARGUMENTS[command])
		.filter(([form]) => form.startsWith(lead) && !form.includes(" ", lead.length))
		.map(([form, description]) => [form.slice(lead.length), description]);
}

/** Completes the last word of `typed`, from the choices that follow the words before it. */
export async function completeWord(
	typed: string,
	choices: (before: string) => Choice[] | Promise<Choice[]>,
): Promise<AutocompleteItem[] | null> {
	const words = typed.trimStart().toLowerCase().split(/\s+/);
	const begun = words.pop() ?? "";
	const items = (await choices(words.join(" ")))
		.filter(([word]) => word.toLowerCase().startsWith(begun))
		.map(([word, description]) => ({ value: [...words, word].join(" "), label: word, description }));
	// While a list is open, Enter takes its item instead of running the command.
	return items.some(({ label }) => label.toLowerCase() !== begun) ? items : null;
}

export function complete(command: CommandName, typed: string): Promise<AutocompleteItem[] | null> {
	return completeWord(typed, (before) => choicesAfter(command, before));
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

export function unknownArgument(command: CommandName, given: string, after = ""): Error {
	const known = choicesAfter(command, after).map(([word]) => word);
	return notOneOf(`/${command} ${after}`.trim(), known, given);
}
