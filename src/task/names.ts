// Replaces file names, identifiers and quotations with placeholders, so that their words don't
// count: `fix-error.ts` neither asks for a fix nor reports an error.
const QUOTED = /`[^`]{1,300}`|"[^"]{1,80}"|“[^”]{1,80}”|「[^」]{1,80}」/g;
const ASCII_RUN = /(?:[\w@#~]|(?<![\w.\u4e00-\u9fff])\.(?=[a-z./]))[\w@#~./\\:%=&+-]{0,300}[\w/]/g;
/** A mention of a file may be in any script. */
const MENTION = /@[^\s@，。]{1,80}\.[a-z]{1,6}\b/g;
const DOC_NAME = /\.(?:mdx?|mdc|rst|adoc|tex)(?::[\d-]+)?$|^@(?:readme|changelog)$/i;
const PLAN_NAME = /(?:plan|design|roadmap|prd|architecture|计划|方案|设计)[^/]*$/i;
const FILE_NAME = /^[@.]|^#\w+:|\w\.[a-z]\w{0,6}(?::[\d-]+)?$|\/.*\/|^(?:src|lib|app|packages)\//i;
const IMAGE_NAME = /\.(?:png|jpe?g|gif|webp|bmp|heic)$/i;
/** An image is there to be looked at, not an asset to be used, when its name or its line says so. */
const SHOWN =
	/screen|clipboard|capture|\bimage\d*\.|20\d\d-?\d\d|\b(?:see|look|attached|like|match|reference|shows?)\b|看|参考|參考|如|根据|根據/i;

export function maskNames(line: string): string {
	let shown: boolean | undefined;
	const maskOf = (name: string) => {
		if (!IMAGE_NAME.test(name)) return placeholderOf(name);
		shown ??= SHOWN.test(line);
		return shown ? " §image " : " §file ";
	};
	return line
		.replace(/\[image[ #:\d]{0,6}\]|!\[[^\]]{0,80}\]|<image\b/gi, " §image ")
		.replace(QUOTED, (quoted) => maskOf(quoted.slice(1, -1)) ?? " §code ")
		.replace(MENTION, (mention) => maskOf(mention) ?? mention)
		.replace(ASCII_RUN, (run) => maskOf(run) ?? run);
}

function placeholderOf(name: string): string | undefined {
	if (name.startsWith("console.")) return " logging ";
	if (name.includes("://")) return " §code ";
	if (DOC_NAME.test(name)) return PLAN_NAME.test(name) ? " §plan " : " §doc ";
	if (FILE_NAME.test(name)) return " §file ";
	return /_|^[a-z]+[A-Z]/.test(name) ? " §code " : undefined;
}
