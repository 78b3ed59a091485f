// Writes the JSON Schemas from the definitions that validate the config files.
import { mkdirSync, writeFileSync } from "node:fs";
import { OptimizerFile } from "../src/config/optimizer-schema.ts";
import { RoutingFile } from "../src/config/routing-schema.ts";

const folder = new URL("../schemas/", import.meta.url);
mkdirSync(folder, { recursive: true });
for (const schema of [OptimizerFile, RoutingFile]) {
	const published = { $schema: "http://json-schema.org/draft-07/schema#", ...schema };
	writeFileSync(
		new URL(schema.title.replace(".json", ".schema.json"), folder),
		`${JSON.stringify(published, null, "\t")}\n`,
	);
}
