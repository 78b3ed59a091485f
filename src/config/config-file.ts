// A config file in Pi's agent directory, kept current: read at start-up, and again when it changes.
import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../errors.ts";
import { lazy } from "../lazy.ts";
import { readTextFile, revisionOf } from "./text-file.ts";

const loadJsonc = lazy(() => import("./jsonc.ts"));

export interface Parsed<Config> {
	config: Config;
	problems: string[];
}

export interface Parser<Config> {
	parse(json: Record<string, unknown>): Parsed<Config>;
	/**
	 * What a file that does not parse does to its limits. `kept` are the settings that stay in force.
	 * `mentions` gives undefined if the file could not even be read as text.
	 */
	broken?(kept: Config, mentions: (key: string) => boolean | undefined): Parsed<Config>;
}

/** What is missing or invalid in the file takes its default. */
export interface ConfigFile<Config> extends Parsed<Config> {
	path: string;
	/**
	 * Reads the file again if it has changed, and resolves to whether it had. Otherwise this costs
	 * one `stat`, and `config` and `problems` stay the same objects.
	 */
	refresh(): Promise<boolean>;
	/** Sets keys or removes those given as undefined, merging objects. Refuses a broken file. */
	save(changes: Record<string, unknown>): Promise<void>;
}

/** Most users have no such file, and then nothing that parses one is loaded. */
export async function openConfigFile<Config>(
	name: string,
	defaults: Config,
	loadParser: () => Promise<Parser<Config>>,
): Promise<ConfigFile<Config>> {
	const path = join(getAgentDir(), name);
	let revision: string | undefined;
	let lastParsed: Config | undefined;

	async function refresh(): Promise<boolean> {
		if (revisionOf(path) === revision) return false;
		const [{ parseObject, mentionsKey }, parser] = [await loadJsonc(), await loadParser()];
		// Nothing below waits, so a caller that finds this revision also finds its settings.
		revision = revisionOf(path);
		let text: string | undefined;
		try {
			text = revision ? readTextFile(path) : "";
			Object.assign(file, parser.parse(parseObject(text)));
			lastParsed = revision ? file.config : undefined;
		} catch (error) {
			const mentions = (key: string) => (text === undefined ? undefined : mentionsKey(text, key));
			// A slip while editing must not take its settings from a running session.
			const kept = lastParsed ?? defaults;
			const { config = kept, problems = [] } = parser.broken?.(kept, mentions) ?? {};
			const effects = [lastParsed ? "its earlier settings still apply" : "the defaults apply", ...problems];
			Object.assign(file, { config, problems: [`${messageOf(error)}, so ${effects.join(", and ")}`] });
		}
		return true;
	}

	const file: ConfigFile<Config> = {
		path,
		config: defaults,
		problems: [],
		refresh,
		async save(changes) {
			await (await loadJsonc()).saveKeys(path, changes);
			await refresh();
		},
	};
	await refresh();
	return file;
}
