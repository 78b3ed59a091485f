/** One thing checked. It is sound when it has no problems. Each problem ends with its remedy. */
export interface Finding {
	subject: string;
	problems: string[];
}
