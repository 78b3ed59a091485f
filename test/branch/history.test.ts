import { SessionManager } from "@earendil-works/pi-coding-agent";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { lastStored } from "../../src/branch/entries.ts";
import { branchReducer, newestEntry, oldestEntry, walkBack } from "../../src/branch/history.ts";

test("readers agree with Pi's own branch, however the tree grows and whenever they are asked", () => {
	const isEven = (entry) => entry.data % 2 === 0;
	const [newest, oldest] = [newestEntry(isEven), oldestEntry(isEven)];
	const all = branchReducer([], (entries, entry) => [...entries, entry]);
	const step = fc.record({ data: fc.nat(9), jump: fc.option(fc.nat(), { freq: 2 }), reads: fc.boolean() });
	return fc.assert(
		fc.property(fc.array(step, { maxLength: 40 }), (steps) => {
			const session = SessionManager.inMemory();
			const ids = [];
			for (const { data, jump, reads } of steps) {
				ids.push(session.appendCustomEntry("tiller-test", data));
				if (jump !== null) session.branch(ids[jump % ids.length]);
				if (!reads) continue;
				const branch = session.getBranch();
				expect([all(session), [...walkBack(session)]]).toEqual([branch, branch.toReversed()]);
				expect([newest(session), oldest(session)]).toEqual([branch.findLast(isEven), branch.find(isEven)]);
				expect(lastStored(session, "tiller-test")).toBe(branch.at(-1).data);
			}
		}),
		{ seed: 7, numRuns: 100 },
	);
});

test("a second reading visits only what is new", () => {
	const session = SessionManager.inMemory();
	for (let count = 0; count < 1000; count++) session.appendCustomEntry("other");
	lastStored(session, "tiller-pin");
	session.appendCustomEntry("other");
	const getEntry = vi.spyOn(session, "getEntry");
	expect(lastStored(session, "tiller-pin")).toBeUndefined();
	expect(getEntry).toHaveBeenCalledTimes(1);
});
