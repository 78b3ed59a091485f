// Renders calls the way each DeepSeek generation writes them.

const jsonOf = (call) => JSON.stringify(call.arguments);

function dsml(marker, wrapper, { gap = "\n", jsonBody = false } = {}) {
	const tag = (name, attributes, body) => `<${marker}${name}${attributes}>${body}</${marker}${name}>`;
	const lines = (parts) => gap + parts.join(gap) + gap;
	const field = ([name, value]) =>
		typeof value === "string"
			? tag("parameter", ` name="${name}" string="true"`, value)
			: tag("parameter", ` name="${name}" string="false"`, JSON.stringify(value));
	const body = (call) => (jsonBody ? jsonOf(call) : lines(Object.entries(call.arguments).map(field)));
	return (...calls) => tag(wrapper, "", lines(calls.map((call) => tag("invoke", ` name="${call.name}"`, body(call)))));
}

function legacy(bar, body) {
	const token = (name) => `<${bar}tool▁${name}${bar}>`;
	const one = (call) => token("call▁begin") + body(call, token("sep")) + token("call▁end");
	return (...calls) => token("calls▁begin") + calls.map(one).join("") + token("calls▁end");
}

const BARS = ["｜", "｜｜", "|", "||", "‖"];

export const TAGGED = Object.fromEntries([
	...BARS.flatMap((bar) => [
		[`V3.2 ${bar}`, dsml(`${bar}DSML${bar}`, "function_calls")],
		[`V4 ${bar}`, dsml(`${bar}DSML${bar}`, "tool_calls")],
		[`V4.1 ${bar}`, dsml(`${bar}DSML${bar} `, "calls")],
	]),
	["V4 on one line", dsml("｜DSML｜", "tool_calls", { gap: "" })],
	["V4 with CRLF", dsml("｜DSML｜", "tool_calls", { gap: "\r\n" })],
	["no token", dsml("", "function_calls")],
]);

export const GRAMMARS = {
	...TAGGED,
	"JSON body": dsml("｜DSML｜", "tool_calls", { jsonBody: true }),
	...Object.fromEntries(
		BARS.flatMap((bar) => [
			[`V3 ${bar}`, legacy(bar, (call, sep) => `function${sep}${call.name}\n\`\`\`json\n${jsonOf(call)}\n\`\`\``)],
			[`V3.1 ${bar}`, legacy(bar, (call, sep) => call.name + sep + jsonOf(call))],
		]),
	),
};

export const v4 = GRAMMARS["V4 ｜"];
export const bash = (command) => ({ name: "bash", arguments: { command } });
export const write = (path, content) => ({ name: "write", arguments: { path, content } });
