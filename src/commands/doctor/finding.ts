// What each of the doctor's checks returns.

/** One thing checked. It is sound when it has no problems. Each problem ends with its remedy. */
export interface Finding {
	subject: string;
	problems: string[];
	/** Worth knowing, with nothing to mend. */
	notes?: string[];
}
