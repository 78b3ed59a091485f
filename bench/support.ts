export function median(values) {
	const sorted = values.toSorted((a, b) => a - b);
	return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

/**
 * The median of each measurement, by name. Each round takes every one once, starting one further along, so that
 * drift falls on all alike. A first round warms the caches and is not counted.
 */
export async function interleave(measurements, rounds) {
	const names = Object.keys(measurements);
	const samples = Object.fromEntries(names.map((name) => [name, []]));
	for (let round = 0; round <= rounds; round++) {
		for (const [index] of names.entries()) {
			const name = names[(index + round) % names.length];
			const value = await measurements[name]();
			if (!Number.isFinite(value)) throw new Error(`${name} did not do its work.`);
			if (round > 0) samples[name].push(value);
		}
	}
	return Object.fromEntries(names.map((name) => [name, median(samples[name])]));
}

export function printRow(...cells) {
	console.log(`| ${cells.join(" | ")} |`);
}

export function printHeader(...cells) {
	console.log();
	printRow(...cells);
	printRow(...cells.map(() => "---"));
}
