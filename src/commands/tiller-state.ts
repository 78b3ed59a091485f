// What the commands are given to work with.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { ConfigFiles } from "../config/open.ts";
import type { installDelegation } from "../delegate/install.ts";
import type { Models } from "../models/install.ts";
import type { OpeningSession } from "../opening/session.ts";
import type { Router } from "../routing/router.ts";

/** The installed features, as the commands see them. */
export interface Tiller extends ConfigFiles {
	pi: ExtensionAPI;
	opening: OpeningSession;
	router: () => Promise<Router>;
	models: Models;
	delegation: ReturnType<typeof installDelegation>;
	/** Other copies of this package that Pi loaded. */
	idleCopies: string[];
}
