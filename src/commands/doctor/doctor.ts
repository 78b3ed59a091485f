// `/tiller doctor`: runs every check, and lists each problem with its remedy. It calls no model.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { fitted } from "../../ui/columns.ts";
import { fail, say } from "../../ui/say.ts";
import type { Tiller } from "../tiller-state.ts";
import { checkConfiguration } from "./configuration.ts";
import { checkDelegation } from "./delegation.ts";
import { checkInstallation } from "./installation.ts";

export async function run(tiller: Tiller, _args: string, ctx: ExtensionCommandContext): Promise<void> {
	const findings = [
		...(await checkInstallation(tiller, ctx)),
		...(await checkConfiguration(tiller, ctx)),
		...checkDelegation(tiller, ctx),
	];
	const count = findings.flatMap(({ problems }) => problems).length;
	// A long report scrolls off the top of the terminal, so the problems come last.
	findings.sort((a, b) => Math.sign(a.problems.length) - Math.sign(b.problems.length));
	const lines = findings.flatMap(({ subject, problems, notes = [] }) => [
		`${problems.length > 0 ? "✗" : "✓"} ${subject}`,
		...[...problems, ...notes].map((text) => text.replace(/^/gm, "    ")),
	]);
	const verdict = count === 0 ? "All is well." : `${count} ${count === 1 ? "problem" : "problems"} found.`;
	(count === 0 ? say : fail)(ctx, fitted([`pi-tiller doctor: ${verdict}`, ...lines].join("\n")));
}
