import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { DEEPSEEK, PACKAGE, PI_PACKAGE } from "./workspace.ts";

export const PI_CLI = join(PI_PACKAGE, "dist", "bundle", "cli.js");

/** Starts the real CLI in the workspace. `extensions: []` is bare Pi; `model: null` leaves the choice to Pi. */
function spawnPi(workspace, args, { extensions = [PACKAGE], model = DEEPSEEK, env = {} } = {}) {
	const flags = [...extensions.flatMap((path) => ["-e", path]), ...(model ? ["--model", model] : [])];
	return spawn(process.execPath, [PI_CLI, ...flags, ...args], {
		cwd: workspace.cwd,
		env: { ...workspace.env, ...env },
	});
}

/** Runs the CLI to its end, as in `runPi(workspace, ["-p", "hello"])`. */
export async function runPi(workspace, args, options = {}) {
	const child = spawnPi(workspace, args, options);
	child.stdin.end(options.stdin);
	const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
	return { stdout, stderr, code };
}

/** Starts the CLI in RPC mode. `options.answer` gets each dialog and returns the fields of the response. */
export function startRpc(workspace, args = [], options = {}) {
	const child = spawnPi(workspace, ["--mode", "rpc", ...args], options);
	const closed = once(child, "close");
	const write = (record) => child.stdin.write(`${JSON.stringify(record)}\n`);
	const events = [];
	let pending = "";
	let commandsSent = 0;

	child.stdout.setEncoding("utf8").on("data", (chunk) => {
		const lines = (pending + chunk).split("\n");
		pending = lines.pop();
		for (const event of lines.map((line) => JSON.parse(line))) {
			events.push(event);
			if (event.type === "extension_ui_request" && ["select", "confirm", "input", "editor"].includes(event.method)) {
				write({ type: "extension_ui_response", id: event.id, ...(options.answer?.(event) ?? { cancelled: true }) });
			}
		}
	});

	/** The first event from position `from` on that passes the test. */
	async function waitFor(test, from = 0) {
		for (;;) {
			const found = events.slice(from).find(test);
			if (found) return found;
			if (child.exitCode !== null) throw new Error(`Pi exited: ${await text(child.stderr)}`);
			await Promise.race([once(child.stdout, "data"), closed]);
		}
	}

	function send(command) {
		const id = `command-${++commandsSent}`;
		write({ id, ...command });
		return waitFor((event) => event.type === "response" && event.id === id, events.length);
	}

	return {
		pid: child.pid,
		events,
		waitFor,
		send,
		/** Sends a prompt or a slash command, and waits until Pi has nothing more to do for it. */
		async prompt(message, more) {
			const from = events.length;
			const { data } = await send({ type: "prompt", message, ...more });
			if (data?.disposition !== "handled") await waitFor(({ type }) => type === "agent_settled", from);
		},
		notices: () => events.filter(({ method }) => method === "notify").map(({ message }) => message),
		async stop() {
			child.stdin.end();
			await closed;
		},
	};
}
