// Remembers which child changed which file. Two children are siblings when they were asked for
// side by side, or when they ran at the same time.
import type { Content } from "./shared/content.ts";
import type { WorkspaceSpec } from "./types.ts";

/** Twice the most tasks that a call takes. Older children are forgotten, with their texts. */
const REMEMBERED_RUNS = 64;

interface FileWork {
	/** Before this child first changed it. */
	original: Content;
	/** Before any child changed it. */
	users: Content;
	/** As this child left it. */
	work: Content;
	stamp?: string;
}

/** One run of one child. */
export interface Author {
	spec: WorkspaceSpec;
	files: Map<string, FileWork>;
	siblings: Set<Author>;
	/** The user's version of a file that is just as some child left it. */
	usersVersion(path: string, stamp: string | undefined): Content | undefined;
}

export function createAuthors() {
	const running = new Set<Author>();
	let finished: Author[] = [];
	const usersVersion: Author["usersVersion"] = (path, stamp) =>
		[...finished, ...running].flatMap(({ files }) => files.get(path) ?? []).findLast((it) => it.stamp === stamp)?.users;
	return {
		join(spec: WorkspaceSpec): Author {
			const sameBatch = finished.filter((other) => spec.batch && other.spec.batch === spec.batch);
			const siblings = [...sameBatch, ...running].filter((other) => other.spec.childId !== spec.childId);
			const author: Author = { spec, files: new Map(), siblings: new Set(siblings), usersVersion };
			for (const other of running) other.siblings.add(author);
			running.add(author);
			return author;
		},
		leave(author: Author): void {
			running.delete(author);
			author.siblings.clear();
			finished = [...finished, author].slice(-REMEMBERED_RUNS);
		},
	};
}
