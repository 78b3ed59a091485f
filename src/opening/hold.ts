import { existsSync } from "node:fs";
import { READING_TOOLS } from "../host/lending.ts";
import { isWithin, realPathOf, resolveToolPath } from "../host/paths.ts";
import { readsOnly } from "../shell/reads-only.ts";
import { EDITOR_TOOL } from "./session.ts";

export { changesShellState } from "../shell/lasting-state.ts";

interface Call {
	toolName: string;
	input: Record<string, unknown>;
}

/** Why a call from the first reply must wait for the full prompt, if it must. */
export function holdReason({ toolName, input }: Call, cwd: string, hidInstructions: boolean): string | undefined {
	const creates = toolName === EDITOR_TOOL && input.command === "create";
	const path = creates ? realPathOf(resolveToolPath(String(input.path), cwd)) : undefined;
	if (path && !isWithin(realPathOf(cwd), path)) {
		return `Not run: that path is outside the project. The working directory is ${cwd}. Decide again where the file belongs.`;
	}
	const harmless =
		READING_TOOLS.includes(toolName) ||
		(toolName === EDITOR_TOOL && input.command === "view") ||
		(toolName === "bash" && typeof input.command === "string" && readsOnly(input.command)) ||
		(path !== undefined && !existsSync(path));
	if (harmless || !hidInstructions) return undefined;
	return "Not run: you had not yet seen the user's instructions. They are in your prompt now. Repeat the call if they allow it.";
}
