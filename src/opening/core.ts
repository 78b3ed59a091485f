// The `core` opening: Pi's own prompt with a few of its tools, chosen by the band.
import type { SystemMessage } from "@earendil-works/pi-ai";
import type { History } from "../branch/history.ts";
import { lendableTools } from "../host/lending.ts";
import { withOnlyTools } from "../host/prompt-layout.ts";
import { bandOf } from "./band.ts";
import type { OpeningSession } from "./session.ts";

export function corePrompt(
	{ pi, promptOptions }: OpeningSession,
	prompt: SystemMessage,
	history: History,
): SystemMessage {
	const available = [...pi.getActiveTools(), ...lendableTools(pi, history)];
	const search = ["grep", "find"].filter((name) => available.includes(name));
	const lookers = search.length > 0 ? search : ["bash"];
	const names = ["read", "edit", ...(bandOf(history).band === "react" ? ["write"] : lookers)];
	const known = [...(prompt.toolsAdded ?? []), ...pi.getAllTools()].filter(({ name }) => available.includes(name));
	const tools = names.flatMap((name) => known.find((tool) => tool.name === name) ?? []);
	return promptOptions ? withOnlyTools(prompt, tools, promptOptions) : prompt;
}
