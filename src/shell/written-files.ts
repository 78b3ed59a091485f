// Reads off a bash command line which files it writes, and whether it could write others.
import { parse } from "unbash";
import { hasOption, splitOptions, valuesOf } from "./options.ts";
import { programReads } from "./readers.ts";
import { nodesOf } from "./syntax.ts";
import { argvOf, isFixed, markedText } from "./unknown-text.ts";

export interface WrittenFiles {
	/** Files and folders as the line spells them, each after the folders that it has entered. */
	paths: string[][];
	/** Whether it can change nothing else. */
	isComplete: boolean;
	/** Whether it starts a process with `&` and does not wait for it. */
	detaches: boolean;
}

/** The operands that a well-known program writes, or undefined for any other program. */
function operandsWritten(program: string, args: string[]): string[] | undefined {
	const line = splitOptions(args, { short: program === "sed" ? "ef" : "", attached: program === "sed" ? "i" : "" });
	const { operands } = line;
	if (["touch", "rm", "tee", "mkdir", "rmdir"].includes(program)) return operands;
	if (program === "sed" && valuesOf(line, "-i", "--in-place")[0] === "")
		return operands.slice(hasOption(line, "-e", "-f") ? 0 : 1);
	if ((program !== "cp" && program !== "mv") || hasOption(line, "-t", "--target-directory")) return undefined;
	const [sources, target = ""] = [operands.slice(0, -1), operands.at(-1)];
	const inFolder = sources.map((source) => `${target}/${source.replace(/^.*\/(?=.)/s, "")}`);
	return [target, ...inFolder, ...(program === "mv" ? sources : [])];
}

export function filesWrittenBy(command: string): WrittenFiles {
	const found: WrittenFiles = { paths: [], isComplete: true, detaches: false };
	const folders: string[] = [];
	const add = (path: string) => {
		if ([...folders, path].every(isFixed)) found.paths.push([...folders, path]);
		else found.isComplete = false;
	};
	for (const node of nodesOf(parse(command))) {
		if (node.type === "Script" && node.errors?.length) found.isComplete = false;
		if (node.type === "Statement" && node.background) found.detaches = true;
		if (node.type === "Redirect" && node.target && node.operator.includes(">")) {
			const target = markedText(node.target);
			if (!/^(\/dev\/.*|\d+|-)$/.test(node.operator.endsWith("&") || target.startsWith("/") ? target : "")) add(target);
		}
		if (node.type !== "Command" || !node.name) continue;
		const [program = "", ...args] = argvOf(node);
		const written = operandsWritten(program, args);
		if (program === "wait" || program === "kill") found.detaches = false;
		else if (program === "cd" || program === "pushd") folders.push(args.at(-1) ?? "~");
		else if (written) written.forEach(add);
		else if (!programReads(program, args)) found.isComplete = false;
	}
	// A `cd` may fail, or last only for a subshell.
	return { ...found, isComplete: found.isComplete && (folders.length === 0 || found.paths.length === 0) };
}
