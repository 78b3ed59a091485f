// Tells when a message asks for a tool that an opening would leave out. A model that is asked to
// use an agent or an MCP server, and sees neither, answers that it cannot.
import { contentText } from "@earendil-works/pi-ai";
import { isRealReply, isUserEntry } from "../branch/entries.ts";
import { type History, walkBack } from "../branch/history.ts";
import { EDITOR_TOOL, type OpeningSession } from "./session.ts";

const ASKS_TO_DELEGATE = [
	"(?:sub[- ]?)?agents?",
	"delegat(?:e|es|ed|ing|ion)",
	"(?:hand|farm|fan) (?:\\w+ )?(?:off|out)",
	"(?:another|other|second|different|cheaper|stronger) models?",
	"second opinion|in parallel|in the background|in (?:a|an isolated|its own) worktree",
	"委派|委托|分派|派给|派一个|派个|子代理|个代理|智能体|子任务|并行|另一个模型|其他模型",
];

/** The word with which the waiting messages ask for such a tool, if they do. */
export function toolAskedFor({ pi, agentNames }: OpeningSession, history: History): string | undefined {
	const active = pi.getActiveTools();
	const tools = pi.getAllTools().filter(({ name, exposure }) => exposure === "deferred" || active.includes(name));
	// An MCP tool is named `mcp__server__tool`, and a server that is still connecting `mcp__server`.
	const connecting = pi.getPendingNamespaces().map(({ namespace }) => namespace);
	const servers = [...tools, ...connecting].flatMap(({ name }) => (name.includes("__") ? name.split("__", 2) : []));
	// A tool's name of one word, such as `search`, is seldom meant as the tool's.
	const toolNames = tools
		.flatMap(({ name }) => [name, ...name.split("__").slice(2)])
		.filter((name) => /^\w+_\w+$/.test(name) && name !== EDITOR_TOOL);
	const canDelegate = active.some((name) => /agent/i.test(name));
	const names = new Set([...servers, ...((canDelegate && agentNames?.()) || [])].filter(Boolean));
	const patterns = [...toolNames, ...[...names].map(spelledFreely), ...(canDelegate ? ASKS_TO_DELEGATE : [])];
	// A whole word, and no part of a path or file name such as `src/worker/` or `AGENTS.md`.
	const word = new RegExp(`(?<![\\w/.-](?=\\w))(?:${patterns.join("|")})(?!(?<=\\w)(?:[\\w/-]|\\.\\w))`, "i");
	return patterns.length > 0 ? word.exec(waitingText(history))?.[0] : undefined;
}

/** Matches `my_db`, `my-db` and `my db` alike. Pi writes a server's hyphens as underscores. */
function spelledFreely(name: string): string {
	return name.replace(/[^\p{L}\p{N}]+/gu, "[^a-z0-9]{1,2}");
}

/** The newest user message and those before it that got no reply, without fenced code. */
function waitingText(history: History): string {
	const texts: string[] = [];
	for (const entry of walkBack(history)) {
		if (isUserEntry(entry)) texts.push(contentText(entry.message.content));
		else if (isRealReply(entry) && texts.length > 0) break;
	}
	return texts.join("\n").replace(/```.*?```/gs, "");
}
