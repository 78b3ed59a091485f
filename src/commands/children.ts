// `/tiller agents`, `steer`, `stop` and `apply`. Pi runs commands at once, also during a call.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { truncateToWidth } from "@earendil-works/pi-tui";
import { MOST_FILES, NO_CHILDREN, stateOf } from "../delegate/view/summary.ts";
import { openViewer } from "../delegate/view/viewer.ts";
import { fileList, landingText } from "../delegate/workspace/wording.ts";
import { columns, show, textWidth } from "../ui/columns.ts";
import { oneLine, printable } from "../ui/say.ts";
import { splitFirst } from "./arguments.ts";
import type { Tiller } from "./tiller-state.ts";

type Context = ExtensionCommandContext;

export function agents(tiller: Tiller, args: string, ctx: Context): void {
	const { pi, delegation } = tiller;
	const id = args ? childNamed(tiller, args, "agents <id>") : undefined;
	if (ctx.mode === "tui") {
		openViewer(pi, delegation, ctx, id);
		return;
	}
	const children = delegation.list().filter((child) => !id || child.id === id);
	const rows = columns(children.map((child) => [oneLine(child.id), stateOf(child), oneLine(child.task, 400)]));
	// A list keeps to one line a child. For one child, the task wraps.
	const cut = (row: string) => printable(truncateToWidth(row, textWidth(), "…"));
	show(ctx, (id ? rows : rows.split("\n").map(cut).join("\n")) || NO_CHILDREN);
}

export async function steer(tiller: Tiller, args: string, ctx: Context): Promise<void> {
	const [name, text] = splitFirst(args);
	const id = childNamed(tiller, text && name, "steer <id> <text>");
	await tiller.delegation.tell(id, text, ctx);
	show(ctx, `${id} will read that after its current turn.`);
}

export async function stop(tiller: Tiller, args: string, ctx: Context): Promise<void> {
	const id = childNamed(tiller, args, "stop <id>");
	await tiller.delegation.stop(id, "user");
	const child = tiller.delegation.find(id);
	// It may have finished first.
	show(ctx, child && child.outcome !== "aborted" ? `${id} had ended (${child.outcome}).` : `Stopped ${id}.`);
}

export async function apply(tiller: Tiller, args: string, ctx: Context): Promise<void> {
	const id = childNamed(tiller, args, "apply <id>");
	const { workspace } = await tiller.delegation.apply(id, ctx);
	const outcome = `The work of ${id} is ${(workspace && landingText(workspace, id)) ?? "empty"}`;
	if (workspace?.landing?.state !== "merged") throw new Error(`${outcome}.`);
	show(ctx, `${outcome}: ${fileList(workspace.changed, MOST_FILES)}`);
}

/** A whole id, or the beginning of exactly one, in any case. */
function childNamed({ delegation }: Tiller, given: string, usage: string): string {
	if (!given) throw new Error(`Usage: /tiller ${usage}. /tiller agents lists the ids.`);
	const name = given.toLowerCase();
	const ids = delegation.list().flatMap(({ id }) => (id.toLowerCase().startsWith(name) ? id : []));
	const id = ids.length === 1 ? ids[0] : ids.find((id) => id.toLowerCase() === name);
	if (id) return id;
	const quoted = JSON.stringify(oneLine(given, 80));
	if (ids.length > 0) throw new Error(`${quoted} could be ${fileList(ids, MOST_FILES)}.`);
	throw new Error(`No subagent has the id ${quoted}. /tiller agents lists the ids.`);
}
