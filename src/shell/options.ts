// Splits a program's arguments into options and operands.
/** Which of a program's options take a value. */
export interface OptionSyntax {
	/** Letters whose value is the rest of the word, or else the next word. */
	short?: string;
	/** Letters whose value, if any, is the rest of the word. */
	attached?: string;
	/** Long options whose value may be the next word. */
	long?: string[];
	/** The first operand ends the options, as for a program that runs another. */
	ordered?: boolean;
}

interface Option {
	/** With its dashes, and out of its bundle: `-ni` gives `-n` and `-i`. */
	name: string;
	value?: string;
}

export interface CommandLine {
	options: Option[];
	operands: string[];
}

/** Splits arguments as getopt does. Unknown options are kept, as taking no value. */
export function splitOptions(args: readonly string[], syntax: OptionSyntax = {}): CommandLine {
	const options: Option[] = [];
	const operands: string[] = [];
	for (let at = 0; at < args.length; at++) {
		const arg = args[at] as string;
		if (arg === "--") return { options, operands: operands.concat(args.slice(at + 1)) };
		if (arg === "-" || !arg.startsWith("-")) {
			if (syntax.ordered) return { options, operands: args.slice(at) };
			operands.push(arg);
		} else if (arg.startsWith("--")) {
			const equals = arg.indexOf("=");
			if (equals > 0) options.push({ name: arg.slice(0, equals), value: arg.slice(equals + 1) });
			else options.push({ name: arg, value: syntax.long?.includes(arg) ? args[++at] : undefined });
		} else {
			for (let index = 1; index < arg.length; index++) {
				const letter = arg.charAt(index);
				const required = syntax.short?.includes(letter);
				if (required || syntax.attached?.includes(letter)) {
					options.push({ name: `-${letter}`, value: arg.slice(index + 1) || (required ? args[++at] : undefined) });
					break;
				}
				options.push({ name: `-${letter}` });
			}
		}
	}
	return { options, operands };
}

/** Whether any of the names is given, a long one also by an abbreviation. */
export function hasOption({ options }: CommandLine, ...names: string[]): boolean {
	return options.some(({ name }) =>
		names.some((wanted) => (name.startsWith("--") ? wanted.startsWith(name) : wanted === name)),
	);
}

/** Whether every option is one of the names, spelt in full. */
export function hasOnlyOptions({ options }: CommandLine, names: string[]): boolean {
	return options.every(({ name }) => names.includes(name));
}

export function valuesOf({ options }: CommandLine, ...names: string[]): string[] {
	return options.filter(({ name }) => names.includes(name)).map(({ value }) => value ?? "");
}

/** A list written as one space-separated text. */
export function words(text: string): string[] {
	return text.split(/\s+/).filter(Boolean);
}
