import { expect, test } from "vitest";
import { agentFile, delegating } from "../support/agents.ts";
import { calling } from "../support/server.ts";
import { testWorkspace } from "../support/session.ts";
import { hasTmux, startTerminal } from "../support/terminal.ts";

test.skipIf(!hasTmux).each([40, 80])(
	"at %i columns a child shows live and expands, and the panel opens",
	async (columns) => {
		const workspace = await testWorkspace({
			agentFiles: { "agents/worker.md": agentFile(), "model-routing.json": { roles: { routine: "acme/strong:low" } } },
			script: [
				delegating({ agent: "worker", task: "查看文件" }),
				calling("bash", { command: "until [ -e go ]; do sleep 0.1; done" }),
				"\u001b[2JAll 完成.",
			],
		});
		const terminal = await startTerminal(workspace, { model: "tiller/auto", columns });
		await terminal.shows("bash until [ -e go ]");
		expect(terminal.screen()).toMatch(/● worker-\w+ running[\s\S]*acme\/worker/);
		workspace.write("go", "");
		await terminal.shows("Done.");
		expect(terminal.screen()).toMatch(/✓ worker-\w+[\s\S]*查看文件\n +› All 完成\./);
		terminal.press("C-o");
		await terminal.shows("transcript:");
		terminal.press("/tiller", "Enter");
		await terminal.shows("esc close");
		expect(terminal.screen()).toMatch(/Model +acme\/strong:low/);
	},
);
