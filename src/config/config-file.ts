import { existsSync } from "node:fs";
import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../errors.ts";
import { lazy } from "../lazy.ts";

const loadJsonc = lazy(() => import("./jsonc.ts"));

export interface Parsed<Config> {
	config: Config;
	problems: string[];
}

/** A JSON file in Pi's agent directory. What is missing or invalid in it takes its default. */
export interface ConfigFile<Config> extends Parsed<Config> {
	path: string;
	/** Reads the file again. */
	refresh(): Promise<void>;
	/** Sets top-level keys, or removes those given as undefined. Refuses a file that does not parse. */
	save(changes: Record<string, unknown>): Promise<void>;
}

/** Most users have no such file, and then nothing that reads one is loaded. */
export async function openConfigFile<Config>(
	name: string,
	defaults: Config,
	loadParser: () => Promise<(json: Record<string, unknown>) => Parsed<Config>>,
): Promise<ConfigFile<Config>> {
	const path = join(getAgentDir(), name);

	async function read(): Promise<Parsed<Config>> {
		if (!existsSync(path)) return { config: defaults, problems: [] };
		try {
			const json = (await loadJsonc()).readObject(path);
			return (await loadParser())(json);
		} catch (error) {
			return { config: defaults, problems: [`${messageOf(error)}, so the defaults apply`] };
		}
	}

	const file: ConfigFile<Config> = {
		path,
		...(await read()),
		async refresh() {
			Object.assign(file, await read());
		},
		async save(changes) {
			await (await loadJsonc()).saveKeys(path, changes);
			await file.refresh();
		},
	};
	return file;
}
