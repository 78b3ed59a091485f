// Splits PowerShell into its commands, closely enough to find those that run git or gh.
import { NAMES } from "./unknown-text.ts";

const TOKEN = new RegExp(
	[
		String.raw`(?<skipped><#.*?#>|#[^\n]*|@(?<quote>["'])\r?\n.*?\n\k<quote>@|(?<=\))\.\w+)`,
		String.raw`(?:\[[\w.]+\])?(?<assigned>\$[\w:.]+|\$\{\w+\}|(?<=[{;\n]\s{0,40})\w+)\s*\+?=`,
		"(?<opening>[$@]?[({])",
		String.raw`&&|[;|&)}\n]`,
		"(?:'[^']*'|\"(?:`.|[^\"`])*\"|`.|(?![$@]\\()[^\\s;|&(){},'\"`])+",
	].join("|"),
	"gs",
);

interface Command {
	/** Without quotes. What a bracket yields at run time is marked. */
	argv: string[];
	/** A text that is piped in. */
	input: string;
}

interface Statement {
	words: string[];
	/** After `&` or `.`, a string or a variable names a program. Otherwise it is only a value. */
	isCall?: boolean;
	assigned?: string;
	input?: string;
}

export function powerShellCommands(source: string): Command[] {
	const commands: Command[] = [];
	const variables = new Map<string, string>();
	const enclosing: Statement[] = [];
	let current: Statement = { words: [] };

	/** Ends the current statement, and returns its value where the text tells it. */
	function end(): string[] {
		const { words, isCall, assigned, input = "" } = current;
		current = { words: [] };
		const argv = words.map((word) => variables.get(word.toLowerCase()) ?? word.replace(/["'`]/g, ""));
		const isValue = !isCall && /^["'$]|^$/.test(words[0] ?? "") && words[1] !== "in";
		if (!isValue) commands.push({ argv, input });
		const value = isValue ? argv : /^(Get-Command|gcm)$/i.test(argv[0] ?? "") ? argv.slice(1, 2) : [];
		if (assigned?.startsWith("$") && value.length > 0) variables.set(assigned.toLowerCase(), value.join(" "));
		return value;
	}

	function closeBracket(): void {
		const value = end();
		current = enclosing.pop() ?? current;
		for (const word of value.length > 0 ? value : [NAMES]) current.words.push(`'${word}'`);
	}

	for (const { 0: token, groups = {} } of source.replace(/`\r?\n/g, " ").matchAll(TOKEN)) {
		if (groups.skipped) continue;
		if (groups.opening) {
			enclosing.push(current);
			current = { words: [] };
		} else if (token === ")" || token === "}") closeBracket();
		else if (groups.assigned) {
			end();
			current.assigned = groups.assigned;
		} else if (current.words.length === 0 && (token === "&" || token === ".")) current.isCall = true;
		else if (token === "|") current = { input: end().join(" "), words: [] };
		else if (/^[;&\n]+$/.test(token)) end();
		else current.words.push(token);
		if (!token.startsWith('"')) continue;
		for (const [, inner = ""] of token.matchAll(/\$\(([^)]*)\)/g)) commands.push(...powerShellCommands(inner));
	}
	while (enclosing.length > 0) closeBracket();
	end();
	return commands;
}

export const WINDOWS_LAUNCHERS = /^(powershell|pwsh|cmd|iex|invoke-expression|start-process|start|saps)$/;

/** The line that a launcher runs: its `-FilePath` first, and none of its own parameters. */
export function launchedLine(args: string[]): string {
	const flag = /^-(FilePath|ArgumentList|Args|Wait|PassThru|NoNewWindow)(:|$)/i;
	const takesValue = /^-(WorkingDirectory|WindowStyle|Ex\w*|ep|Redirect\w+)$/i;
	const file = Math.max(
		0,
		args.findIndex((arg) => /^-FilePath\b/i.test(arg)),
	);
	return [...args.slice(file), ...args.slice(0, file)]
		.filter((arg, at, all) => !takesValue.test(arg) && !takesValue.test(all[at - 1] ?? ""))
		.map((arg) => arg.replace(flag, ""))
		.join(" ")
		.replace(/^(\s*[-/]+\w+(?!\S))*\s*/, "");
}
