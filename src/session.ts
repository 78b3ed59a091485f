import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { matchesModel } from "./config/optimizer.ts";
import { installOpening } from "./opening/install.ts";
import type { OpeningHost, OpeningSession } from "./opening/session.ts";
import { installRepair } from "./repair/install.ts";

/** What every session gets for its matching models, a child by the same call as its parent. */
export function installModelSupport(pi: ExtensionAPI, host: OpeningHost): OpeningSession {
	const opening = installOpening(pi, host);
	installRepair(pi, (model) => matchesModel(host.config(), model));
	return opening;
}
