import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { bandOf } from "../opening/band.ts";
import { matchingModel } from "../opening/install.ts";
import { isAuto, pinnedRole, routeStateOf } from "../routing/route-state.ts";
import type { Tiller } from "./tiller-state.ts";

export function showFooter({ opening }: Tiller, ctx: ExtensionContext): void {
	const branch = ctx.sessionManager.getBranch();
	const pin = pinnedRole(branch);
	const role = isAuto(ctx) && (pin ? `${pin} (pinned)` : routeStateOf(branch)?.role);
	const band = matchingModel(opening, ctx) && bandOf(branch).band;
	const text = [role, band].filter(Boolean).join(" · ");
	ctx.ui.setStatus("tiller", text ? `tiller: ${text}` : undefined);
}
