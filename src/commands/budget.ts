// `/tiller budget [<dollars>|off]`: shows the session's budget, or sets it for this session alone.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { asMeant } from "../config/as-meant.ts";
import { describeBudget } from "../models/budget.ts";
import { show } from "../ui/columns.ts";
import { oneLine } from "../ui/say.ts";
import type { Tiller } from "./tiller-state.ts";

export async function run({ models }: Tiller, text: string, ctx: ExtensionCommandContext): Promise<void> {
	const budget = await (text ? models.setBudget(ctx, dollarsIn(text)) : models.budget(ctx));
	show(ctx, `Budget: ${describeBudget(budget.status())}.`);
}

function dollarsIn(text: string): number | undefined {
	if (text.toLowerCase() === "off") return undefined;
	const dollars = asMeant(Type.Number(), text);
	if (typeof dollars === "number" && dollars >= 0 && Number.isFinite(dollars)) return dollars;
	throw new Error(`/tiller budget takes dollars, such as 5 or 0.50, or off; not "${oneLine(text, 40)}".`);
}
