// Generates DeepSeek Harness's minimal preset from its npm packages. The text is DeepSeek's, so it is not committed.
// Pi's git install runs this without our development dependencies, so it fetches what it needs itself.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { npm } from "./npm.mjs";

const VERSION = "0.1.0-rc.8";
const PRESET = "package/config/agent-presets/minimal/agent.cordis.yml";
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

async function extractPreset(folder) {
	writeFileSync(join(folder, "package.json"), "{}");
	const pinned = TOOL_PACKAGES.map((name) => `${name}@${VERSION}`);
	npm(["install", "--ignore-scripts", "--legacy-peer-deps=false", "yaml@2.9.1", ...pinned], folder);
	// Installing the harness itself takes 273 MB; two files of it are enough.
	const tarball = npm(["pack", `@deepseek-ai/dsh@${VERSION}`], folder).trim();
	execFileSync("tar", ["-xzf", tarball, PRESET, "package/LICENSE"], { cwd: folder });

	const require = createRequire(join(folder, "package.json"));
	const plugins = require("yaml")
		.parse(readFileSync(join(folder, PRESET), "utf8"), { logLevel: "error" })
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

if (!isGenerated()) {
	const folder = mkdtempSync(join(tmpdir(), "pi-tiller-prepare-"));
	try {
		const preset = await extractPreset(folder);
		if (!isAuthentic(preset)) throw new Error(`@deepseek-ai/dsh@${VERSION} does not give the expected minimal preset.`);
		const licence = readFileSync(join(folder, "package/LICENSE"), "utf8");
		mkdirSync(output, { recursive: true });
		writeFileSync(noticeFile, `dsh-minimal.json holds text from DeepSeek Harness ${VERSION}.\n\n${licence}`);
		writeFileSync(presetFile, JSON.stringify(preset));
	} finally {
		rmSync(folder, { recursive: true, force: true });
	}
}
