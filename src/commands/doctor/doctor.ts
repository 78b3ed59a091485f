// `/tiller doctor`: runs every check, and lists each problem with its remedy. It calls no model.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { fail, say } from "../../ui/say.ts";
import type { Tiller } from "../tiller-state.ts";
import { checkConfiguration } from "./configuration.ts";
import { checkInstallation } from "./installation.ts";

export async function run(tiller: Tiller, _args: string, ctx: ExtensionCommandContext): Promise<void> {
	const findings = [...(await checkInstallation(tiller, ctx)), ...(await checkConfiguration(tiller, ctx))];
	const count = findings.flatMap(({ problems }) => problems).length;
	const lines = findings.flatMap(({ subject, problems }) => [
		`${problems.length > 0 ? "✗" : "✓"} ${subject}`,
		...problems.map((problem) => `    ${problem}`),
	]);
	const verdict = count === 0 ? "All is well." : `${count} ${count === 1 ? "problem" : "problems"} found.`;
	(count === 0 ? say : fail)(ctx, [`pi-tiller doctor: ${verdict}`, ...lines].join("\n"));
}
