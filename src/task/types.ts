/** `spec` looks first (debug, review, explain, maintain), `react` produces (build, change), `weak` can't tell. */
export type Band = "spec" | "react" | "weak";

export type Complexity = "simple" | "complex";

export type Work = "plan" | "routine" | "complex" | "docs" | "vision";

export interface Task {
	band: Band;
	complexity: Complexity;
	work: Work;
	/** Short human-readable reasons that decided it. */
	cues: string[];
}
