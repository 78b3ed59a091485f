// Pi saves a long output to a file with a random name, which it puts in the result's text and in
// `details.fullOutputPath`. If that changes, equal outputs look different and no run is stopped.
import { contentText, type ToolResultMessage } from "@earendil-works/pi-ai";
import type { BashToolDetails } from "@earendil-works/pi-coding-agent";

/** The result's text without that name, so that equal outputs compare as equal. */
export function comparableText({ content, details }: ToolResultMessage): string {
	return contentText(content).replace((details as BashToolDetails | undefined)?.fullOutputPath ?? "", "");
}
