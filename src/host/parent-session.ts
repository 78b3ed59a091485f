// Reaches the session that runs this extension, which Pi's public API does not hand out.
//
// Other extensions' live handlers can be read only from there, and a child must not send a request
// without them. If Pi changes so that this stops working, it throws and no child runs.
import { AgentSession, type ExtensionAPI } from "@earendil-works/pi-coding-agent";

/** `pi.getAllTools()` calls the session's method of that name at once, which shows us its `this`. */
export function parentSession(pi: ExtensionAPI): AgentSession {
	const { getAllTools } = AgentSession.prototype;
	let session: AgentSession | undefined;
	AgentSession.prototype.getAllTools = function (this: AgentSession) {
		session = this;
		return [];
	};
	try {
		pi.getAllTools();
	} finally {
		AgentSession.prototype.getAllTools = getAllTools;
	}
	if (session?.resourceLoader?.getExtensions().extensions.every(({ handlers }) => handlers instanceof Map)) {
		return session;
	}
	throw new Error(
		"This release of Pi hides other extensions' request hooks from pi-tiller, so a child could send what they mask. Update pi-tiller.",
	);
}
