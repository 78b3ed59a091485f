// DeepSeek Harness's minimal preset. The text is DeepSeek's, so `scripts/prepare.mjs` generates
// it: during the install where the package manager allows that, and otherwise from here.
import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Tool } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../errors.ts";
import { PACKAGE_DIR } from "../host/package.ts";
import { say } from "../ui/say.ts";

export const MISSING_PRESET =
	"DeepSeek's minimal preset has not been generated, so requests are left alone. " +
	"Run /dsh-optimizer generate to make it now.";

let preset: { persona: string; tools: Tool[] } | undefined;

export function loadPreset(): typeof preset {
	const path = join(PACKAGE_DIR, "generated", "dsh-minimal.json");
	if (!preset && existsSync(path)) preset = JSON.parse(readFileSync(path, "utf8"));
	return preset;
}

/** Throws with the generator's own account of a failure. */
export async function generatePreset(pi: ExtensionAPI, ctx: ExtensionContext): Promise<void> {
	say(ctx, "Generating DeepSeek's minimal preset…");
	const args = [join(PACKAGE_DIR, "scripts", "prepare.mjs"), ...(pi.getSettings().npmCommand ?? [])];
	// With this variable, Pi's standalone binary acts as the Bun that it is built on.
	const options = { env: { ...process.env, BUN_BE_BUN: "1" }, signal: ctx.signal };
	await promisify(execFile)(process.execPath, args, options).catch((error) => {
		throw new Error(error.stderr?.trim() || messageOf(error));
	});
	say(ctx, "The preset is ready.");
}

/** Asks the user, if there is one to ask. Returns whether the preset was generated. */
export async function offerToGenerate(pi: ExtensionAPI, ctx: ExtensionContext): Promise<boolean> {
	const title = "Generate DeepSeek's minimal preset?";
	const detail = "The install could not. It takes a few seconds, and fetches DeepSeek's pinned npm packages.";
	if (!ctx.hasUI || !(await ctx.ui.confirm(title, detail, { signal: ctx.signal, timeout: 60_000 }))) return false;
	await generatePreset(pi, ctx).catch((error) => say(ctx, messageOf(error), "error"));
	return loadPreset() !== undefined;
}
