// Tells when a message asks for a tool that an opening would leave out. A model that is asked to
// use an agent, a skill or an MCP server, and sees none, answers that it cannot.
import { contentText } from "@earendil-works/pi-ai";
import { isRealReply, isUserEntry } from "../branch/entries.ts";
import { type History, walkBack } from "../branch/history.ts";
import { isBuiltinName } from "../host/tools.ts";
import { EDITOR_TOOL, type OpeningSession } from "./session.ts";

const ASKS_TO_DELEGATE = "sub[- ]?agents?|delegate|委派|子代理|子智能体";
const MAY_ASK_TO_DELEGATE = [
	"agents?|delegat(?:es|ed|ing|ion)|sub[- ]?tasks?|(?:hand|farm|fan) (?:\\w+ ){0,3}(?:off|out|over)",
	"(?:another|other|second|different|cheaper|stronger) (?:models?|assistants?|AI|LLM)|some(?:one|body) else",
	"(?:spawn|spin up|launch|dispatch) (?:\\w+ ){0,2}(?:helper|worker|child|children|assistant)s?",
	"second opinion|in parallel|in the background|in (?:a|an isolated|its own) worktree",
	"委托|分派|派给|派一个|派个|交给|个代理|个助手|智能体|子任务|并行|后台|(?:另一个|其他|别的)模型",
];
/** What comes before a name that is meant as one: "ask the reviewer", but not "fix the test". */
const ADDRESSING = "(?:@|(?:ask|have|let|tell|use|using|via) (?:the |my |our )?|[让用请叫问] ?)";

export interface ToolMention {
	words: string;
	/** False where the words may be meant in their everyday sense, as an agent named `test` may. */
	isRequest: boolean;
}

/** The words with which the waiting messages point to such a tool, if they do. */
export function toolMentioned(session: OpeningSession, history: History): ToolMention | undefined {
	const { pi, agentNames, promptOptions } = session;
	const active = pi.getActiveTools();
	const tools = pi.getAllTools().filter(({ name, exposure }) => exposure === "deferred" || active.includes(name));
	// An MCP tool is named `mcp__server__tool`, and a server that is still connecting `mcp__server`.
	const connecting = pi.getPendingNamespaces().map(({ namespace }) => namespace);
	const servers = [...tools, ...connecting].flatMap(({ name }) => (name.includes("__") ? name.split("__", 2) : []));
	const toolNames = tools
		.flatMap(({ name }) => [name, ...name.split("__").slice(2)])
		.filter((name) => /^[\w-]+$/.test(name) && !isBuiltinName(name) && name !== EDITOR_TOOL);
	const canDelegate = active.some((name) => /agent/i.test(name));
	const names = [...new Set([...servers, ...((canDelegate && agentNames?.()) || [])])].filter(Boolean);

	// A name of one word, such as `search` or `test`, needs another word to show what is meant.
	const requests = [
		...toolNames.map((name) => (/^[a-z]+$/.test(name) ? `${name}\`? ?(?:tool|工具)` : name)),
		...names.map((name) => (/^[a-z]+$/i.test(name) ? ADDRESSING : "") + spelledFreely(name)),
		...(canDelegate ? [ASKS_TO_DELEGATE] : []),
	];
	const hints = [
		...names.map(spelledFreely),
		...toolNames.map((name) => ADDRESSING + name),
		...(canDelegate ? MAY_ASK_TO_DELEGATE : []),
		...(promptOptions?.skills?.length ? ["skills?|技能"] : []),
	];
	const text = waitingText(history);
	const request = findWords(text, requests);
	const words = request ?? findWords(text, hints);
	return words ? { words, isRequest: request !== undefined } : undefined;
}

/** Whole words, and no part of a path or file name such as `src/worker/` or `AGENTS.md`. */
function findWords(text: string, patterns: string[]): string | undefined {
	if (patterns.length === 0) return undefined;
	return new RegExp(`(?<![\\w/.-](?=\\w))(?:${patterns.join("|")})(?!(?<=\\w)(?:[\\w/-]|\\.\\w))`, "i").exec(text)?.[0];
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
