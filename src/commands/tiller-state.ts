import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { ConfigFiles } from "../config/open.ts";
import type { SessionQuota } from "../models/quota.ts";
import type { OpeningSession } from "../opening/session.ts";
import type { Router } from "../routing/router.ts";

/** The installed features, as the commands see them. */
export interface Tiller extends ConfigFiles {
	pi: ExtensionAPI;
	opening: OpeningSession;
	/** Absent without roles. */
	router?: () => Promise<Router>;
	quota: SessionQuota;
	/** Other copies of this package that Pi loaded. */
	idleCopies: string[];
}
