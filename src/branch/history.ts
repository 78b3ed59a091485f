// Reads the current branch of a session from its newest entry backwards. Pi's `getBranch()`
// copies the whole branch on each call; the readers here visit each entry once.
import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";

/** What reading needs of `ctx.sessionManager`. */
export type History = Pick<ExtensionContext["sessionManager"], "getLeafEntry" | "getEntry">;

/** The branch, newest first. With `before`, only the entries that precede that one. */
export function* walkBack(history: History, before?: SessionEntry): Generator<SessionEntry> {
	const parentOf = ({ parentId }: SessionEntry) => (parentId ? history.getEntry(parentId) : undefined);
	for (let entry = before ? parentOf(before) : history.getLeafEntry(); entry; entry = parentOf(entry)) {
		yield entry;
	}
}

/**
 * Makes a reader that reduces a branch to a value, oldest entry first. It remembers its results,
 * so make it once, and keep `step` a pure function that returns a new value for each change.
 */
export function branchReducer<Value>(
	initial: Value,
	step: (value: Value, entry: SessionEntry, history: History) => Value,
	/** True for an entry whose step ignores the value before it, so that reading can start there. */
	resets?: (entry: SessionEntry, history: History) => boolean,
): (history: History) => Value {
	const known = new WeakMap<SessionEntry, { value: Value }>();
	return (history) => {
		const unread: SessionEntry[] = [];
		let start: { value: Value } | undefined;
		for (const entry of walkBack(history)) {
			start = known.get(entry);
			if (start) break;
			unread.push(entry);
			if (resets?.(entry, history)) break;
		}
		const value = unread.reduceRight((sum, entry) => step(sum, entry, history), start ? start.value : initial);
		if (unread[0]) known.set(unread[0], { value });
		return value;
	};
}

type EntryTest<Entry extends SessionEntry> = (entry: SessionEntry, history: History) => entry is Entry;

/** Makes a reader of the newest entry that passes a pure test. Make it once. */
export function newestEntry<Entry extends SessionEntry>(test: EntryTest<Entry>) {
	return branchReducer<Entry | undefined>(
		undefined,
		(found, entry, history) => (test(entry, history) ? entry : found),
		test,
	);
}

/** Makes a reader of the oldest entry that passes a pure test. Make it once. */
export function oldestEntry<Entry extends SessionEntry>(test: EntryTest<Entry>) {
	return branchReducer<Entry | undefined>(
		undefined,
		(found, entry, history) => found ?? (test(entry, history) ? entry : undefined),
	);
}
