import { execFileSync } from "node:child_process";
import { agentFile, delegating } from "../support/agents.ts";
import { startSession } from "../support/session.ts";

const PARENT = "writer";

/**
 * A parent session with the agent `worker`. `delegate(args, children)` has the parent call the tool and returns the
 * result. `children` scripts every other request: a list of replies, a function, or lists keyed by the task's text.
 */
export async function startParent(options = {}) {
	const agentFiles = { "agents/worker.md": agentFile(), ...options.agentFiles };
	const pi = await startSession({ model: `acme/${PARENT}`, ...options, agentFiles });
	const childRequests = () => pi.requests.filter(({ model }) => model !== PARENT);

	async function delegate(args, children = []) {
		const parent = [args.calls ? args : delegating(args)];
		pi.server.script = (request) => {
			if (request.model === PARENT) return parent.shift() ?? "Noted.";
			if (typeof children === "function") return children(request);
			const next = (Array.isArray(children) ? children : children[request.userTexts[0]])?.shift() ?? "Child done.";
			return typeof next === "function" ? next(request) : next;
		};
		await pi.prompt("Go");
		const result = pi.toolResults().at(-1);
		return {
			...result,
			text: result.content[0].text,
			children: result.details?.children,
			child: result.details?.children?.[0],
		};
	}
	return { ...pi, delegate, childRequests };
}

export function git(cwd, ...args) {
	const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
	return execFileSync("git", [...identity, ...args], { cwd, encoding: "utf8", stdio: "pipe" }).trim();
}

export function commitAll(cwd) {
	git(cwd, "init", "-q");
	git(cwd, "add", ".");
	git(cwd, "commit", "-qm", "Start", "--allow-empty");
}
