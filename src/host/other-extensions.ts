// Lists the user's other extensions with their live handlers, which Pi keeps in its resource loader.
import { basename, parse } from "node:path";
import type { Extension, ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { parentSession } from "./parent-session.ts";

/** Tool hooks are not here: a child's calls run in the parent, where gates see them once. */
const REQUEST_HOOKS = [
	"context",
	"context_with_system",
	"message_end",
	"before_provider_request",
	"before_provider_headers",
	"session_before_compact",
] as const;

export type RequestHook = (typeof REQUEST_HOOKS)[number];

/** Folders and files whose names do not tell one extension from another. */
const GENERIC_NAME = /^(?:index|main|src|dist|lib|extensions?)$/i;

export interface OtherExtension {
	/** What `exemptExtensions` calls it. */
	name: string;
	isExempt: boolean;
	handlers: Extension["handlers"];
}

/** Every loaded extension but pi-tiller, in load order. Throws if Pi does not let us see them. */
export function otherExtensions(pi: ExtensionAPI, exempt: string[] = []): OtherExtension[] {
	const { extensions } = parentSession(pi).resourceLoader.getExtensions();
	return extensions
		.filter(({ commands }) => !commands.has("tiller"))
		.map((extension) => {
			const { handlers, path, sourceInfo } = extension;
			const name = nameOf(extension);
			const spellings = [name, sourceInfo.source, path, basename(path)];
			return { name, handlers, isExempt: spellings.some((spelling) => exempt.includes(spelling.toLowerCase())) };
		});
}

/** Those that have a request hook now. */
export function lendersOf(pi: ExtensionAPI, exempt: string[]): (OtherExtension & { hooks: RequestHook[] })[] {
	return otherExtensions(pi, exempt)
		.map((other) => ({ ...other, hooks: REQUEST_HOOKS.filter((hook) => other.handlers.get(hook)?.length) }))
		.filter(({ hooks }) => hooks.length > 0);
}

/** An npm package's name, or else the last telling part of the extension's path. */
function nameOf({ path, sourceInfo }: Extension): string {
	const packageName = /^npm:(@?[^@]+)/.exec(sourceInfo.source)?.[1];
	const { dir, name } = parse(path);
	return packageName ?? [...dir.split(/[\\/]/), name].findLast((part) => !GENERIC_NAME.test(part)) ?? path;
}
