// Finds the provider's error in Pi's report of a failed summary. Pi gives only a sentence, and
// uses the same event for failures of its own, such as a session with nothing to compact.

/** Undefined unless a request for the summary failed. If Pi's words change, no model is rested. */
export function providerErrorInSummary(report: string): string | undefined {
	return /summarization failed: (?!generation hit the token cap)(.*)/is.exec(report)?.[1];
}
