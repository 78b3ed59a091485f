// `node scripts/prepare.mjs [package manager command]`: generates DeepSeek Harness's minimal preset
// from its npm packages. The text is DeepSeek's, so it is not committed. Runs on Node and on Bun.
//
// `preset-packages.json` pins every package that this imports or reads. They are installed in a
// temporary folder without their own dependencies, so no upstream release can change the result.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { runPackageManager } from "./npm.mjs";

const PINNED = JSON.parse(readFileSync(new URL("preset-packages.json", import.meta.url), "utf8"));
const HARNESS = "@deepseek-ai/dsh";
const PRESET = "config/agent-presets/minimal/agent.cordis.yml";
const TOOL_PACKAGES = ["@deepseek-ai/dsh-tool-bash-persistent", "@deepseek-ai/dsh-tool-str-replace-editor"];
const HASHES = [
	"5fab6e32f283d71510531ce850df2690b8fb77437d36bfabbe8c4ac862f19df9", // persona
	"fd7afc1cf7fcddd6569f0382dfd9b1a06c0b2b1e2302bd37a3927bee6959b1b1", // bash
	"0948b7082aad2c337f314df4c3e62a779d9a0fdd03f04f07811d7c13e2f2ef3b", // str_replace_editor
];

const output = new URL("../generated/", import.meta.url);
const presetFile = new URL("dsh-minimal.json", output);
const noticeFile = new URL("NOTICE", output);

function isAuthentic({ persona, tools }) {
	const texts = [persona, ...tools.map((tool) => JSON.stringify(tool))];
	return texts.map((text) => createHash("sha256").update(text).digest("hex")).join() === HASHES.join();
}

function isGenerated() {
	try {
		return existsSync(noticeFile) && isAuthentic(JSON.parse(readFileSync(presetFile, "utf8")));
	} catch {
		return false;
	}
}

/** The command that was given, or else the first that works here, the one that started us first. */
function packageManager(cwd) {
	if (process.argv.length > 2) return process.argv.slice(2);
	const programs = { npm: "npm", pnpm: "pnpm", bun: process.versions.bun ? process.execPath : "bun" };
	const caller = programs[process.env.npm_config_user_agent?.split("/")[0]];
	for (const program of [caller ?? [], Object.values(programs)].flat()) {
		try {
			runPackageManager([program, "--version"], { cwd });
			return [program];
		} catch {
			// Not installed.
		}
	}
	throw new Error("it needs npm, pnpm or Bun, and found none");
}

/** npm and Bun take a lock file's word that a package has no dependencies. pnpm needs a hook. */
function installPinned(folder) {
	const entries = Object.entries(PINNED);
	const root = { name: "preset", dependencies: Object.fromEntries(entries.map(([name, pin]) => [name, pin.version])) };
	const packages = { "": root, ...Object.fromEntries(entries.map(([name, pin]) => [`node_modules/${name}`, pin])) };
	const alone = "{ ...it, dependencies: {}, optionalDependencies: {}, peerDependencies: {} }";
	const files = {
		"package.json": JSON.stringify(root),
		"package-lock.json": JSON.stringify({ name: root.name, lockfileVersion: 3, packages }),
		".npmrc": "package-lock=true\naudit=false\nfetch-retries=1\nfetch-retry-mintimeout=1000\n",
		".pnpmfile.cjs": `exports.hooks = { readPackage: (it) => (it.name === "preset" ? it : ${alone}) };`,
	};
	for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
	runPackageManager([...packageManager(folder), "install", "--ignore-scripts"], { cwd: folder, timeout: 120_000 });
}

async function extractPreset(folder) {
	const require = createRequire(join(folder, "package.json"));
	const plugins = require("yaml")
		.parse(readFileSync(join(folder, "node_modules", HARNESS, PRESET), "utf8"), { logLevel: "error" })
		.flatMap((plugin) => (plugin.group ? plugin.config : plugin));
	const configOf = (name) => plugins.find((plugin) => plugin.name === name).config;

	const tools = [];
	const register = ({ name, description, parameters }) => tools.push({ name, description, parameters });
	for (const name of TOOL_PACKAGES) {
		const { apply } = await import(pathToFileURL(require.resolve(name)).href);
		apply({ tools: { register }, fs: {}, effect() {} }, configOf(name));
	}
	return { persona: configOf("@deepseek-ai/dsh-persona").text, tools };
}

async function generate() {
	const folder = mkdtempSync(join(tmpdir(), "pi-tiller-prepare-"));
	try {
		installPinned(folder);
		const preset = await extractPreset(folder);
		if (!isAuthentic(preset)) throw new Error("the packages do not give the expected text");
		const licence = readFileSync(join(folder, "node_modules", HARNESS, "LICENSE"), "utf8");
		const credit = `dsh-minimal.json holds text from DeepSeek Harness ${PINNED[HARNESS].version}.`;
		mkdirSync(output, { recursive: true });
		writeFileSync(noticeFile, `${credit}\n\n${licence}`);
		writeFileSync(presetFile, JSON.stringify(preset));
	} finally {
		rmSync(folder, { recursive: true, force: true });
	}
}

try {
	if (!isGenerated()) await generate();
} catch (error) {
	console.error(`pi-tiller could not generate DeepSeek's minimal preset: ${error.message.trim()}`);
	console.error("To try again, run /dsh-optimizer generate in Pi.");
	process.exitCode = 1;
}
