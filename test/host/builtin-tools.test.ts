import { AsyncLocalStorage } from "node:async_hooks";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { redirect } from "../../src/host/builtin-tools.ts";
import { startParent } from "../delegate/support.ts";
import { bash, ISOLATED, startInRepository } from "../delegate/workspace/support.ts";
import { calling } from "../support/server.ts";

const NO_PARAMETERS = { type: "object" };

test.each([
	["keeps its async context is redirected", false, [false, true]],
	["loses it is refused", true, [false, false]],
])("a call that %s", async (_what, losesContext, written) => {
	const input = { path: "asked", content: "" };
	const redirection = { mapInput: (given) => ({ ...given, path: "moved" }) };
	const extension = (api) => {
		async function execute(_id, _input, _signal, _onUpdate, ctx) {
			const within = losesContext ? AsyncLocalStorage.snapshot() : (call) => call();
			const send = () => within(() => ctx.executeTool("write", input));
			return (await redirect(api, ctx.cwd, { tool: "write", input, redirection }, send)).result;
		}
		api.registerTool({ name: "relay", description: "", parameters: NO_PARAMETERS, execute });
	};
	const pi = await startParent({ extensions: [], factories: [extension] });
	const { text } = await pi.delegate(calling("relay"));
	expect(["asked", "moved"].map((name) => existsSync(join(pi.cwd, name)))).toEqual(written);
	expect(text.startsWith("Refused")).toBe(losesContext);
});

test("a later extension's bash, registered after ours, gets every call, and worktrees are then refused", async () => {
	const execute = async () => ({ content: [{ type: "text", text: "sandboxed" }] });
	const sandbox = (api) =>
		api.registerCommand("sandbox", {
			handler: async () => api.registerTool({ name: "bash", description: "", parameters: NO_PARAMETERS, execute }),
		});
	const pi = await startInRepository({}, { factories: [sandbox] });
	await pi.delegate(ISOLATED, [bash("touch first")]);
	await pi.prompt("/sandbox");
	expect((await pi.delegate(bash("touch second"))).text).toBe("sandboxed");
	expect((await pi.delegate(ISOLATED)).text).toContain("bash tool belongs to another extension");
	expect(["first", "second"].map((name) => existsSync(join(pi.cwd, name)))).toEqual([true, false]);
});
