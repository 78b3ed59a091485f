// Lists the files of a repository and of the submodules and repositories inside it, as one tree.
// Paths are relative to the root, with forward slashes.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { git, gitRecords } from "../git.ts";

export interface Repository {
	/** Empty for the root, and otherwise its folder with a final slash. */
	prefix: string;
	gitDir: string;
	commonDir: string;
	objectFormat: string;
}

export interface Listing {
	repositories: Repository[];
	/** Files whose bytes git has already, as `<mode> <object>\t<path>`. */
	stored: string[];
	/** Files that must be read: changed, untracked, or converted on their way into git. */
	unstored: string[];
}

const CONVERTED = [".", ":(exclude,attr:!text !eol !crlf !filter !ident !working-tree-encoding)"];
const RECORD = /^(.) (?:(\d+ \w+) \d\t)?(.*)$/s;

export async function listTree(root: string, prefix = ""): Promise<Listing> {
	const place = { cwd: join(root, prefix) };
	const [records, converted, autocrlf, about] = await Promise.all([
		gitRecords(place, ["ls-files", "-zsv", "--cached", "--modified", "--others", "--exclude-standard"]),
		gitRecords(place, ["ls-files", "-z", "--", ...CONVERTED]),
		git(place, ["config", "--type=bool-or-str", "core.autocrlf"]),
		git(place, ["rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "--show-object-format"]),
	]);
	const [gitDir = "", commonDir = "", objectFormat = ""] = about.split("\n");
	const stored = new Map<string, string>();
	const unstored = new Set(converted);
	const inner = new Set<string>();
	for (const record of records) {
		const [, tag, entry = "", path = ""] = RECORD.exec(record) ?? [];
		if (entry.startsWith("160000") || path.endsWith("/")) inner.add(path.replace(/\/?$/, "/"));
		else if (tag === "H" && (autocrlf || "false") === "false") stored.set(path, entry);
		else unstored.add(path);
	}
	const present = [...inner].filter((folder) => existsSync(join(place.cwd, folder, ".git")));
	const listings: Listing[] = [];
	for (const folder of present) listings.push(await listTree(root, prefix + folder));
	return {
		repositories: [{ prefix, gitDir, commonDir, objectFormat }, ...listings.flatMap((it) => it.repositories)],
		stored: [...stored]
			.filter(([path]) => !unstored.has(path))
			.map(([path, entry]) => `${entry}\t${prefix}${path}`)
			.concat(listings.flatMap((it) => it.stored)),
		unstored: [...unstored].map((path) => prefix + path).concat(listings.flatMap((it) => it.unstored)),
	};
}

/** Every file that git lists, tracked or not. Cheaper than `listTree`, since it reads none. */
export async function listPaths(root: string, prefix = ""): Promise<string[]> {
	const cwd = join(root, prefix);
	const records = await gitRecords({ cwd }, ["ls-files", "-zsv", "--cached", "--others", "--exclude-standard"]);
	const paths: string[][] = [];
	for (const record of records) {
		const [, , entry = "", path = ""] = RECORD.exec(record) ?? [];
		if (!entry.startsWith("160000") && !path.endsWith("/")) paths.push([prefix + path]);
		else if (existsSync(join(cwd, path, ".git"))) paths.push(await listPaths(root, prefix + path.replace(/\/?$/, "/")));
	}
	return paths.flat();
}
