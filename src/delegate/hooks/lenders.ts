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

interface NamedExtension {
	/** What `exemptExtensions` calls it. */
	name: string;
	isExempt: boolean;
	handlers: Extension["handlers"];
}

/** The other extensions, in load order. Throws if Pi does not let us see them. */
export function namedExtensions(pi: ExtensionAPI, exempt: string[]): NamedExtension[] {
	return otherExtensions(pi).map((extension) => {
		const { handlers, path, sourceInfo } = extension;
		const name = nameOf(extension);
		const spellings = [name, sourceInfo.source, path, basename(path)];
		return { name, handlers, isExempt: spellings.some((spelling) => exempt.includes(spelling.toLowerCase())) };
	});
}

/** Those that have a request hook now. */
export function lendersOf(pi: ExtensionAPI, exempt: string[]): (NamedExtension & { hooks: LentHook[] })[] {
	return namedExtensions(pi, exempt)
		.map((extension) => ({ ...extension, hooks: LENT_HOOKS.filter((hook) => extension.handlers.get(hook)?.length) }))
		.filter(({ hooks }) => hooks.length > 0);
}

/** An npm package's name, or else the last telling part of the extension's path. */
function nameOf({ path, sourceInfo }: Extension): string {
	const packageName = /^npm:(@?[^@]+)/.exec(sourceInfo.source)?.[1];
	const { dir, name } = parse(path);
	return packageName ?? [...dir.split(/[\\/]/), name].findLast((part) => !GENERIC_NAME.test(part)) ?? path;
}
