// Dates a gateway's reading from its cache file, for versions whose reply carries no time.
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { isDeepStrictEqual } from "node:util";
import { Type } from "typebox";
import { Value } from "typebox/value";
import { parseTime } from "../reading.ts";
import { Account, sameName, windowsNamed } from "./gateway.ts";

const Entry = Type.Object({ at: Type.String(), quota: Account });

/** When the gateway's cache file says that these very figures were read. */
export async function cachedTime(
	path: string,
	account: Account,
	windows: string[],
	signal: AbortSignal,
): Promise<number | undefined> {
	const figures = (of: Account) => windows.map((name) => windowsNamed(of, name).map(({ used }) => used));
	const times = (await readEntries(path, signal))
		.filter((entry) => Value.Check(Entry, entry))
		.filter(({ quota }) => (["provider", "plan", "user"] as const).every((key) => sameName(quota[key], account[key])))
		.filter(({ quota }) => isDeepStrictEqual(figures(quota), figures(account)))
		.flatMap(({ at }) => parseTime(at) ?? []);
	// Accounts with no user can't be told apart, so the oldest candidate counts.
	return times.sort((a, b) => a - b)[0];
}

/** A missing or broken file dates nothing. */
async function readEntries(path: string, signal: AbortSignal): Promise<unknown[]> {
	try {
		const file = path.replace(/^~(?=$|[\\/])/, homedir);
		return Object.values(JSON.parse(await readFile(file, { encoding: "utf8", signal })));
	} catch {
		return [];
	}
}
