// Brings into a copy the ignored files that a project needs to run: its installed dependencies, and
// whatever `.worktreeinclude` names. They are copied rather than linked, so that a package which
// points back into the project finds the copy's code, and an install leaves the user's files alone.
import { constants, existsSync } from "node:fs";
import { copyFile, link, lstat, mkdir, readdir, readlink, symlink } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { gitRecords } from "../git.ts";
import { movedLink, replacer, rewrite } from "./relocate.ts";

const DEPENDENCIES = /^(node_modules|vendor|\.yarn|\.pnp\..*|\.bundle|.*\.egg-info)$/;
/** What the other packages of a JavaScript workspace import. */
const PACKAGE_OUTPUT = /^(dist|lib|build)$/;
/** Installed binaries are large and are never changed in place, so a hard link serves. */
const INSTALLED_BINARY = /\/(node_modules|site-packages)\/.*\.(so[.\d]*|dylib|dll|pyd|node|a)$/;
/** Launchers and editable installs, which spell out where the project is. */
const NAMES_PROJECT =
	/\/(\.?bin|Scripts)\/[^/]+$|\.(pth|egg-link)$|\/(__editable__|_editable_)[^/]*\.py$|\/pyvenv\.cfg$/;
/** The child's prompt points at these. */
const SKILLS = [".pi/skills/", ".agents/skills/"];
const FILES_AT_ONCE = 16;

function isNeeded(path: string): boolean {
	const name = basename(path);
	if (DEPENDENCIES.test(name) || existsSync(join(path, "pyvenv.cfg"))) return true;
	return PACKAGE_OUTPUT.test(name) && existsSync(join(dirname(path), "package.json"));
}

/** The ignored files and folders of one repository that its copy needs, from the root. */
export async function neededIgnoredPaths(root: string, prefix: string): Promise<string[]> {
	const cwd = join(root, prefix);
	const list = ["ls-files", "-z", "--others", "--ignored"];
	const ignored = await gitRecords({ cwd }, [...list, "--directory", "--exclude-standard"]);
	const needed = ignored.filter((path) => isNeeded(join(cwd, path)));
	needed.push(...SKILLS.filter((skills) => ignored.some((path) => skills.startsWith(path))));
	if (existsSync(join(cwd, ".worktreeinclude")))
		needed.push(...(await gitRecords({ cwd }, [...list, "--exclude-from=.worktreeinclude"])));
	const paths = new Set(needed.map((path) => prefix + path.replace(/\/$/, "")));
	return [...paths].filter((path) => !isUnder(paths, dirname(path)));
}

/** Whether the path is in the set, or lies in a folder that is. */
export function isUnder(paths: Set<string>, path: string): boolean {
	return path !== dirname(path) && (paths.has(path) || isUnder(paths, dirname(path)));
}

/** Never replaces a file that the copy has, and skips one that vanishes meanwhile. */
export async function copyIgnored(paths: Set<string>, root: string, copy: string, signal: AbortSignal): Promise<void> {
	const toCopy = replacer([root], copy);
	const pending: { path: string; kind: { isDirectory(): boolean; isSymbolicLink(): boolean; isFile(): boolean } }[] =
		[];

	async function copyOne({ path, kind }: (typeof pending)[number]): Promise<void> {
		const [from, to] = [join(root, path), join(copy, path)];
		if (kind.isSymbolicLink()) return symlink(movedLink(await readlink(from), path, root, copy), to);
		if (kind.isDirectory()) {
			await mkdir(to, { recursive: true });
			for (const entry of await readdir(from, { withFileTypes: true }))
				pending.push({ path: `${path}/${entry.name}`, kind: entry });
		} else if (kind.isFile()) {
			const clone = () => copyFile(from, to, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
			await (INSTALLED_BINARY.test(`/${path}`) ? link(from, to).catch(clone) : clone());
			if (NAMES_PROJECT.test(`/${path}`) && !INSTALLED_BINARY.test(`/${path}`))
				await rewrite(to, { link: toCopy, text: toCopy });
		}
	}

	const skip = (error: NodeJS.ErrnoException) => {
		if (error.code !== "EEXIST" && error.code !== "ENOENT") throw error;
	};
	for (const path of paths) {
		const kind = await lstat(join(root, path)).catch(skip);
		if (!kind) continue;
		await mkdir(dirname(join(copy, path)), { recursive: true });
		pending.push({ path, kind });
	}
	while (pending.length > 0 && !signal.aborted) {
		await Promise.all(pending.splice(-FILES_AT_ONCE).map((entry) => copyOne(entry).catch(skip)));
	}
}
