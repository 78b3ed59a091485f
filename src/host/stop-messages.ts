// The errors with which the repairs end a run. Pi decides from an error's words whether to retry or
// to compact, and must do neither for these. So they hold no numbers, tool names or model text.
export const STOP_MESSAGES = {
	empty: "Stopped: the model gave no answer, even when told to continue.",
	announced: "Stopped: the model kept announcing a step without taking it.",
	"output-limit": "Stopped: the model's reasoning used up its output limit twice.",
	"unreadable-call": "Stopped: the model kept writing a tool call that could not be run.",
	loop: "Stopped: the model's reply looped again after two recoveries.",
	runaway: "Stopped: the model kept repeating the same tool calls with the same results.",
};
