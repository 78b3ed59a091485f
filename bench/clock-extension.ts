import { writeFileSync } from "node:fs";

/** Loaded first, it marks when extensions begin to load. Node's own start before that varies more than what is measured. */
export default function markTime() {
	writeFileSync("clock", String(performance.timeOrigin + performance.now()));
}
