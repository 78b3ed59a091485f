// Keeps docs/architecture.md true. Biome forbids import circles.
import { globSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { expect, test } from "vitest";
import { PACKAGE } from "./support/workspace.ts";

const SOURCE = join(PACKAGE, "src");
const PAGE = readFileSync(join(PACKAGE, "docs", "architecture.md"), "utf8");

/** The names in the first column of each row of a section's table. */
function rowsOf(heading) {
	const section = PAGE.split(/^## /m).find((text) => text.startsWith(heading));
	const cells = section.match(/^\| `[^|]*/gm);
	return cells.map((cell) => cell.match(/[\w.-]+/g));
}

test("imports run down the layout, so no feature imports another", () => {
	const layers = rowsOf("Layout");
	const partOf = (path) => path.split(sep)[0];
	const depthOf = (path) => layers.findIndex((names) => names.includes(partOf(path)));
	expect(layers.flat().sort()).toEqual(readdirSync(SOURCE).sort());

	const upward = globSync("**/*.ts", { cwd: SOURCE }).flatMap((file) => {
		const imports = readFileSync(join(SOURCE, file), "utf8").match(/(?<=(?:from |import\()")\.[^"]+/g) ?? [];
		return imports
			.map((path) => join(dirname(file), path))
			.filter((path) => partOf(path) !== partOf(file) && depthOf(path) <= depthOf(file))
			.map((path) => `${file} imports ${path}`);
	});
	expect(upward).toEqual([]);
});

test("every file of host/ is listed", () => {
	expect(rowsOf("What we rely on in Pi").flat().sort()).toEqual(readdirSync(join(SOURCE, "host")).sort());
});
