// The doctor's checks of the package itself, and of other extensions that get in its way.
import { existsSync, readFileSync, statSync } from "node:fs";
import {
	DefaultPackageManager,
	type ExtensionCommandContext,
	getAgentDir,
	parseArgs,
	SettingsManager,
	VERSION,
} from "@earendil-works/pi-coding-agent";
import { SUBAGENT_TOOL } from "../../delegate/parent.ts";
import { loadedTwice } from "../../host/guard.ts";
import { PACKAGE_DIR } from "../../host/package.ts";
import { isWithin, realPathOf } from "../../host/paths.ts";
import { conflictOver } from "../../host/tools.ts";
import { loadPreset, MISSING_PRESET, offerToGenerate } from "../../opening/dsh-preset.ts";
import { EDITOR_TOOL } from "../../opening/session.ts";
import { STATUS_TOOL } from "../../opening/status-tool.ts";
import type { Tiller } from "../tiller-state.ts";
import type { Finding } from "./finding.ts";

const REPLACED = ["pi-deepseek-router", "pi-dsh-optimizer", "pi-model-routing"];
const RETURNS_PROMPT = /(?:\breturn|=>)[\s(]*\{[^{}]{0,400}\bsystemPrompt\s*[:,}]|\bforceSystemPrompt\s*=[^=]/;

/** Pi's version is only shown: on one that is too old, the package stays off and says so. */
export async function checkInstallation(tiller: Tiller, ctx: ExtensionCommandContext): Promise<Finding[]> {
	const isForeign = (path: string) => !isOurs(path) && !tiller.idleCopies.some((copy) => isOurs(path, copy));
	const extensions = (await loadedExtensions(tiller, ctx)).filter(isForeign);
	const replaced = REPLACED.flatMap((name) => {
		const path = extensions.find((path) => path.split(/[/\\]/).some((part) => part.replace(/\.[jt]s$/, "") === name));
		return path
			? [`${name} (${path}) does what pi-tiller does. Find it with "pi list" and remove it with "pi remove".`]
			: [];
	});
	const owners = tiller.pi
		.getAllTools()
		.filter(
			({ name, sourceInfo }) => [EDITOR_TOOL, STATUS_TOOL, SUBAGENT_TOOL].includes(name) && isForeign(sourceInfo.path),
		)
		.map(({ name, sourceInfo }) => conflictOver(name, sourceInfo.path));
	const twins = tiller.pi
		.getCommands()
		.filter(({ name, sourceInfo }) => /^(?:router|tiller|dsh-optimizer):\d+$/.test(name) && isForeign(sourceInfo.path))
		.map(
			({ name, sourceInfo }) =>
				`/${name} comes from ${sourceInfo.path}, so ours is numbered too. Remove it with "pi remove".`,
		);
	const hasPreset = loadPreset() !== undefined || (await offerToGenerate(tiller.pi, ctx));
	return [
		{ subject: `Pi ${VERSION}`, problems: [] },
		{ subject: "one copy of pi-tiller", problems: tiller.idleCopies.map((copy) => loadedTwice(PACKAGE_DIR, copy)) },
		{ subject: "DeepSeek's minimal preset", problems: hasPreset ? [] : [MISSING_PRESET] },
		{
			subject: "other extensions",
			problems: [...replaced, ...owners, ...twins, ...promptReplacers(tiller, extensions)],
		},
	];
}

function isOurs(path: string, folder = PACKAGE_DIR): boolean {
	const real = existsSync(path) && realPathOf(path);
	return real === realPathOf(folder) || (real !== false && isWithin(realPathOf(`${folder}/src`), real));
}

/** Pi has no list of what it loaded, so this resolves the same settings and flags. */
async function loadedExtensions({ pi }: Tiller, ctx: ExtensionCommandContext): Promise<string[]> {
	const agentDir = getAgentDir();
	const settingsManager = SettingsManager.create(ctx.cwd, agentDir, { projectTrusted: ctx.isProjectTrusted() });
	const packages = new DefaultPackageManager({ cwd: ctx.cwd, agentDir, settingsManager });
	const flags = parseArgs(process.argv.slice(2));
	const local = (flags.extensions ?? []).filter((source) => existsSync(source));
	const resolved = [
		...(flags.noExtensions ? [] : (await packages.resolve(async () => "skip")).extensions),
		...(await packages.resolveExtensionSources(local, { temporary: true })).extensions,
	];
	const registered = [...pi.getCommands(), ...pi.getAllTools()].map(({ sourceInfo }) => sourceInfo.path);
	return [...new Set([...resolved.filter(({ enabled }) => enabled).map(({ path }) => path), ...registered])];
}

/** Only a run shows that the prompt is replaced. Extensions' entry files suggest who does it. */
function promptReplacers({ opening, optimizer }: Tiller, extensions: string[]): string[] {
	const isReplaced = opening.promptOptions && opening.promptOptions.forceSystemPrompt !== undefined;
	if (optimizer.config.opening === "off" || isReplaced === false) return [];
	const suspects = extensions.filter((path) => {
		if (!/\.[cm]?[jt]s$/.test(path) || !statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
		const source = readFileSync(path, "utf8");
		return source.includes("before_agent_start") && RETURNS_PROMPT.test(source);
	});
	return (suspects.length > 0 || !isReplaced ? suspects : ["an extension"]).map(
		(who) =>
			`${who} ${isReplaced ? "replaces" : "has code that replaces"} the system prompt, which rules out the opening. Remove it, or run /dsh-optimizer opening off.`,
	);
}
