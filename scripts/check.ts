// Lints everything, type-checks the source, and looks for unused code and packaging faults.
import { spawnSync } from "node:child_process";

const checks = ["biome ci --error-on-warnings", "tsc", "knip", "publint"];
const failed = checks.filter(
	(check) => spawnSync(`npx --no -- ${check}`, { shell: true, stdio: "inherit" }).status !== 0,
);
if (failed.length > 0) {
	console.error(`Failed: ${failed.join(", ")}`);
	process.exitCode = 1;
}
