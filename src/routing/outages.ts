import { formatModelId, type ModelId } from "../config/model-ref.ts";

const REST_MS = 5 * 60_000;

/** The models that failed lately. */
export interface Outages {
	record(model: ModelId, fault: string): void;
	/** Ends a run. Until then a failed model rests however long the others take to fail, so fallback ends. */
	settle(): void;
	/** Why the model is resting, if it is. */
	restOf(model: ModelId): string | undefined;
}

export function createOutages(): Outages {
	const failures = new Map<string, { fault: string; at: number; inThisRun: boolean }>();
	return {
		record: (model, fault) => void failures.set(formatModelId(model), { fault, at: Date.now(), inThisRun: true }),
		settle() {
			for (const failure of failures.values()) failure.inThisRun = false;
		},
		restOf(model) {
			const failure = failures.get(formatModelId(model));
			if (failure?.inThisRun) return `failed (${failure.fault})`;
			return failure && Date.now() - failure.at < REST_MS ? `is resting after a failure (${failure.fault})` : undefined;
		},
	};
}
