import type { AutocompleteItem } from "@earendil-works/pi-tui";

/** Every form of each command's arguments, with what it does. Menus and completions both read it. */
export const ARGUMENTS = {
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
	},
	router: {
		auto: "let the first task decide",
		spec: "look first: debug, review, explain, maintain",
		react: "produce: build, create, implement",
		status: "show the state and change nothing",
	},
	tiller: {
		status: "the panel as text",
		why: "what a text would be routed to, and why",
		pin: "force a role on this branch",
		"pin plan": "planning and architecture",
		"pin routine": "everyday work",
		"pin complex": "cross-module work and hard root causes",
		"pin docs": "prose",
		"pin vision": "images",
		"pin off": "route each task again",
		setup: "propose roles and starter agents",
		"setup --yes": "take the proposal as it is",
		doctor: "check the installation and configuration",
	},
} satisfies Record<string, Record<string, string>>;

export type CommandName = keyof typeof ARGUMENTS;

/** The words that can come after `words`, each with its description. */
export function choicesAfter(command: CommandName, words = ""): [word: string, description: string][] {
	const lead = words && `${words} `;
	return Object.entries(ARGUMENTS[command])
		.filter(([form]) => form.startsWith(lead) && !form.includes(" ", lead.length))
		.map(([form, description]) => [form.slice(lead.length), description]);
}

export function complete(command: CommandName, typed: string): AutocompleteItem[] | null {
	const words = typed.trimStart().toLowerCase().split(/\s+/);
	const begun = words.pop() ?? "";
	const items = choicesAfter(command, words.join(" "))
		.filter(([word]) => word.startsWith(begun))
		.map(([word, description]) => ({ value: [...words, word].join(" "), label: word, description }));
	// While a list is open, Enter takes its item instead of running the command.
	return items.some(({ label }) => label !== begun) ? items : null;
}

/** The first word in lower case, and the rest as it was typed. */
export function splitFirst(text: string): [word: string, rest: string] {
	const [word = ""] = text.trim().split(/\s/, 1);
	return [word.toLowerCase(), text.trim().slice(word.length).trim()];
}

export function unknownArgument(command: CommandName, given: string, after = ""): Error {
	const known = choicesAfter(command, after).map(([word]) => word);
	const found = given ? `, not ${JSON.stringify(given.slice(0, 80))}` : "";
	return new Error(`/${command}${after && ` ${after}`} takes one of ${known.join(", ")}${found}.`);
}
