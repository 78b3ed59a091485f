// Runs one scene of the demo, and prints its rows.
import { execFileSync } from "node:child_process";
import { styleText } from "node:util";
import { oneLine } from "../../src/ui/say.ts";
import { runPi } from "../../test/support/cli.ts";
import { createWorkspace } from "../../test/support/workspace.ts";

export function heading(text) {
	console.log(`\n${styleText("bold", text)}`);
}

export function row(label, text) {
	console.log(`  ${styleText("dim", label.padEnd(16))}${oneLine(String(text), 110)}`);
}

/** Runs `pi -p` on the prompts in a scratch workspace, and returns its output, requests and files. */
export async function play(prompts, { extensions, model, inRepository, ...setting }) {
	const workspace = await createWorkspace(setting);
	try {
		if (inRepository) execFileSync("git", ["init", "-q"], { cwd: workspace.cwd });
		const run = await runPi(workspace, ["-p", ...prompts], { extensions, model });
		if (run.code !== 0) throw new Error(`Pi exited with ${run.code}: ${run.stderr}`);
		const files = Object.fromEntries(Object.keys(setting.files ?? {}).map((name) => [name, workspace.read(name)]));
		return { ...run, files, requests: workspace.requests };
	} finally {
		workspace.dispose();
	}
}

export function showNotices({ stderr }) {
	for (const line of stderr.split("\n").filter(Boolean)) row("notice", line);
}
