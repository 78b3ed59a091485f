import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Tool } from "@earendil-works/pi-ai";
import { PACKAGE_DIR } from "../host/package.ts";

/** DeepSeek Harness's minimal preset. The text is DeepSeek's, so `scripts/prepare.mjs` generates it. */
export interface DshPreset {
	persona: string;
	tools: Tool[];
}

export const MISSING_PRESET = `DeepSeek's minimal preset has not been generated, so requests are left alone. Run "npm run prepare" in ${PACKAGE_DIR}, then /reload.`;

let preset: DshPreset | undefined;

export function loadPreset(): DshPreset | undefined {
	const path = join(PACKAGE_DIR, "generated", "dsh-minimal.json");
	if (!preset && existsSync(path)) preset = JSON.parse(readFileSync(path, "utf8"));
	return preset;
}
