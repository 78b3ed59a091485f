// `node scripts/launch.mjs <arguments for node>`: runs them on a Node that Pi accepts, with
// everything installed.
import { spawnSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { runPackageManager } from "./npm.mjs";

const OLDEST_NODE = "22.19.0";
const root = dirname(dirname(fileURLToPath(import.meta.url)));

function findNode() {
	if (process.versions.node.localeCompare(OLDEST_NODE, "en", { numeric: true }) >= 0) return process.execPath;
	const prefix = join(root, ".cache", "node");
	const node = join(prefix, process.platform === "win32" ? "node.exe" : "bin/node");
	if (!existsSync(node)) {
		console.error(`Pi needs Node ${OLDEST_NODE} or newer and this is ${process.versions.node}. Trying conda-forge.`);
		const channel = ["--override-channels", "--channel", "conda-forge"];
		spawnSync("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, ...channel, "nodejs=24"], {
			stdio: ["ignore", "ignore", "inherit"],
		});
	}
	if (existsSync(node)) return node;
	console.error(`Install Node ${OLDEST_NODE} or newer from https://nodejs.org, or micromamba, and run this again.`);
	process.exit(1);
}

function isInstalled() {
	const installed = statSync(join(root, "node_modules", ".package-lock.json"), { throwIfNoEntry: false });
	const hasDevelopmentTools = existsSync(join(root, "node_modules", "vitest"));
	return hasDevelopmentTools && installed && installed.mtimeMs >= statSync(join(root, "package-lock.json")).mtimeMs;
}

const node = findNode();
process.env.PATH = [dirname(node), process.env.PATH].join(delimiter);
if (!isInstalled()) {
	console.error("Installing dependencies.");
	runPackageManager(["npm", "ci", "--include=dev", "--no-audit"], { cwd: root });
}
for (const args of [["scripts/prepare.mjs"], process.argv.slice(2)]) {
	const { status } = spawnSync(node, args, { cwd: root, stdio: "inherit" });
	if (status !== 0) process.exit(status ?? 1);
}
