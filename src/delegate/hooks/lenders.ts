// Finds the other extensions whose request hooks must bind children too.
import { basename, parse } from "node:path";
import type { Extension, ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { otherExtensions } from "../../host/parent-session.ts";

/** Tool hooks are not here: a child's calls run in the parent, where gates see them once. */
const LENT_HOOKS = [
	"context",
	"context_with_system",
	"message_end",
	"before_provider_request",
	"before_provider_headers",
	"session_before_compact",
] as const;

export type LentHook = (typeof LENT_HOOKS)[number];

/** Folders and files whose names do not tell one extension from another. */
const GENERIC_NAME = /^(?:index|main|src|dist|lib|extensions?)$/i;

export interface Lender {
	/** What `exemptExtensions` calls it. */
	name: string;
	hooks: LentHook[];
	isExempt: boolean;
	handlers: Extension["handlers"];
}

/** The extensions that have a request hook now, in load order. Throws if Pi does not let us see them. */
export function lendersOf(pi: ExtensionAPI, exempt: string[]): Lender[] {
	return otherExtensions(pi).flatMap((extension) => {
		const { handlers } = extension;
		const hooks = LENT_HOOKS.filter((hook) => handlers.get(hook)?.length);
		if (hooks.length === 0) return [];
		const name = nameOf(extension);
		const spellings = [name, extension.sourceInfo.source, extension.path, basename(extension.path)];
		return { name, hooks, handlers, isExempt: spellings.some((spelling) => exempt.includes(spelling.toLowerCase())) };
	});
}

/** An npm package's name, or else the last telling part of the extension's path. */
function nameOf({ path, sourceInfo }: Extension): string {
	const packageName = /^npm:(@?[^@]+)/.exec(sourceInfo.source)?.[1];
	const { dir, name } = parse(path);
	return packageName ?? [...dir.split(/[\\/]/), name].findLast((part) => !GENERIC_NAME.test(part)) ?? path;
}
