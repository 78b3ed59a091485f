// `/tiller status`: the panel's sections as text.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { show } from "../../ui/columns.ts";
import type { Tiller } from "../tiller-state.ts";
import { statusText } from "./sections.ts";

export async function run(tiller: Tiller, _args: string, ctx: ExtensionCommandContext): Promise<void> {
	show(ctx, await statusText(tiller, ctx));
}
