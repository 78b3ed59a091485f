// The part of model-routing.json that setup edits, as it is written, and how two versions differ.
import { asMeant, isRecord } from "../../config/as-meant.ts";
import { editableText, parseObject } from "../../config/jsonc.ts";
import { RoutingFile } from "../../config/routing-schema.ts";

export interface Settings {
	/** Each role's models in fallback order. A role that is left out takes its default. */
	roles: Map<string, string[]>;
	aliases: Map<string, string>;
	budget?: number | string;
}

export interface Change {
	section?: "roles" | "aliases";
	key: string;
	/** Undefined where the key is added or removed. */
	from?: Value;
	to?: Value;
}

type Value = string[] | string | number;

/** Invalid entries are included, so that the user sees them and `--yes` does not replace them. */
export function readSettings(path: string): Settings {
	const json = asMeant(RoutingFile, parseObject(editableText(path))) as Record<string, unknown>;
	const entriesOf = (key: string) => {
		const section = json[key] ?? {};
		if (!isRecord(section)) throw new Error(`${path} was not changed: "${key}" is not an object. Mend it first.`);
		return Object.entries(section);
	};
	return {
		roles: new Map(entriesOf("roles").map(([role, models]) => [role, [models].flat().map(String)])),
		aliases: new Map(entriesOf("aliases").map(([name, target]) => [name.trim().toLowerCase(), String(target)])),
		budget: typeof json.budget === "number" ? json.budget : JSON.stringify(json.budget),
	};
}

export function changesBetween(saved: Settings, draft: Settings): Change[] {
	const inSection = (section: "roles" | "aliases") =>
		[...new Set([...saved[section].keys(), ...draft[section].keys()])].map((key) => ({
			section,
			key,
			from: saved[section].get(key),
			to: draft[section].get(key),
		}));
	const all = [...inSection("roles"), ...inSection("aliases"), { key: "budget", from: saved.budget, to: draft.budget }];
	return all.filter(({ from, to }) => JSON.stringify(from) !== JSON.stringify(to));
}

/** The changes in the form that `ConfigFile.save` takes. */
export function asKeys(changes: Change[]): Record<string, unknown> {
	const entriesOf = (list: Change[]) =>
		list.map(({ key, to }) => [key, Array.isArray(to) && to.length === 1 ? to[0] : to]);
	return Object.fromEntries(
		[...Map.groupBy(changes, ({ section }) => section)].flatMap(([section, list]) =>
			section ? [[section, Object.fromEntries(entriesOf(list))]] : entriesOf(list),
		),
	);
}
