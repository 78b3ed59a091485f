// Keeps pi-tiller off, with the reason, on a Pi that is too old or beside another copy of itself.
import { type ExtensionAPI, VERSION } from "@earendil-works/pi-coding-agent";
import { fail, say } from "../ui/say.ts";
import { PACKAGE_DIR, piVersionProblem } from "./package.ts";

const LOADED_CHANNEL = "pi-tiller:loaded";

/** The places of the copies that loaded after this one, or undefined when this copy must stay off and has said why. */
export function claimHost(pi: ExtensionAPI): string[] | undefined {
	const copy: Copy = { path: PACKAGE_DIR };
	// Pi's event bus calls listeners at once, so an earlier copy has answered by the next line.
	pi.events.emit(LOADED_CHANNEL, copy);
	const problem = copy.activePath ? loadedTwice(copy.activePath, copy.path) : piVersionProblem(VERSION);
	if (problem) {
		pi.on("session_start", (_event, ctx) => say(ctx, problem, "warning"));
		// With no other copy to answer it, `/tiller doctor` would go to the model as a prompt.
		if (!copy.activePath) pi.registerCommand("tiller", { handler: async (_args, ctx) => fail(ctx, problem) });
		return undefined;
	}
	const laterCopies: string[] = [];
	pi.events.on(LOADED_CHANNEL, (data) => {
		const later = data as Copy;
		later.activePath = PACKAGE_DIR;
		laterCopies.push(later.path);
	});
	return laterCopies;
}

interface Copy {
	path: string;
	activePath?: string;
}

export function loadedTwice(active: string, idle: string): string {
	return `pi-tiller is loaded twice. ${active} is in use and ${idle} is off. Find the two with "pi list", and remove one with "pi remove" or drop its -e flag.`;
}
