// Finds a call at the end of a reply that is in none of DeepSeek's grammars: `bash{"command":…}`,
// `bash(command="ls")`, another harness's tags. So little marks it as a call that it is only ever
// asked for again, never run.
import type { Tool } from "@earendil-works/pi-ai";
import { synonymsOf } from "../arguments.ts";
import { Fences } from "../fences.ts";
import type { Schema } from "../schema.ts";
import { announcesCall, isShown } from "./quoting.ts";
import { bracketEnd } from "./values.ts";

const ASKS_TO_SEE_ONE =
	/\b(?:as|in|only|with|return|output|print|give me) (?:an? |the |valid |raw )?json\b|\bjson (?:only|object|format)|\ban example\b|\bexamples? of\b|\btool[- ]call|(?:用|以|输出|返回) ?json|json ?格式|[个举].{0,8}(?:示例|例子)|工具调用/i;
/** Words before the tool's name, as in "[Calling tool: bash", and between it and the arguments. */
const LABEL = /[[*]{0,2}(?:(?:to=|functions\.|tool|action|call(?:ing)?|调用|工具)[ :：*`]{0,5}){0,3}/.source;
const LINK = /(?::\d*)?[\s\]*`:]{0,4}(?:(?:with|action|input|arguments|args|parameters|参数)[ :：*]{1,4}){0,2}/.source;
const JSON_FENCE = "(?:```(?:json)?\\s)?";

const anyOf = (words: string[]) => `(?:${words.map((word) => word.replace(/\W/g, "\\$&")).join("|")})`;

/** Matches a call as far as its arguments. The group that matched says how the call is written. */
function openingOfCall(tools: Tool[]): RegExp {
	const tool = anyOf(tools.map(({ name }) => name));
	const fields = tools.flatMap(({ parameters }) => Object.keys((parameters as Schema).properties ?? {}));
	const field = anyOf([...fields, ...fields.flatMap(synonymsOf)]);
	const named = `(?<![\\w.-])${LABEL}${tool}`;
	const envelope = `"(?:name|tool)": ?"${tool}",\\s*"(?:arguments|parameters|input|args|${field})"`;
	const json = [
		`${named}${LINK}\\(?${JSON_FENCE}(?=\\{\\s*(?:["']|${field}\\s*:))`,
		`${JSON_FENCE}(?:\\[\\s{0,9})?(?=\\{\\s*(?=")[^}]{0,160}?${envelope})`,
		`^(?=\\s*\\{\\s*"(?:command|cmd)")`,
	];
	const code = `${named}(?=\\(\\s*(?:["']|${field}\\s*[=:]))`;
	const tags = [
		`<(?:(?:function|tool)(?:=| name="))?${tool}(?:"?>| ${field}=)`,
		`<[a-z]+_\\w+>\\s*<(?:${field}|server_name|tool_name)>`,
		`<parameter name="${field}"`,
		"<tool(?:_code)?>|\\[tool_calls?\\]|<[｜‖]\\w{0,3}$",
		// DeepSeek's token, in tags that a gateway has escaped or mangled, or on its own.
		"(?:&lt;|<)[｜|‖_ ]{1,4}DSML|[｜‖]+DSML[｜‖]+\\s*$",
	];
	return new RegExp(`${json.join("|")}|(?<code>${code})|(?<tags>${tags.join("|")})`, "gi");
}

/** Where that call starts. `prompt` is the user's message, which may have asked for such a text. */
export function bareCallStart(text: string, tools: Tool[], prompt: string): number | undefined {
	if (tools.length === 0 || ASKS_TO_SEE_ONE.test(prompt)) return undefined;
	const fences = new Fences();
	const endsInTag = /(?:[>\]｜‖]|&gt;|<[｜‖]\w*)$/.test(text.trimEnd().slice(-8));
	let start: number | undefined;
	let position = 0;
	for (const { 0: written, index, groups } of text.matchAll(openingOfCall(tools))) {
		if (index < position || (groups?.tags && !endsInTag)) continue;
		const before = text.slice(position, index);
		const followsCall = position > 0 && /^[\s,)\]]*$/.test(before);
		if (!followsCall) {
			// Code after a colon, or a fence, is ordinarily there to be read.
			const isPresented = written.startsWith("```") || (groups?.code && /[:：]$/.test(before.trimEnd()));
			const isCall = isPresented
				? announcesCall(before)
				: !isShown({ before, after: "", closing: "", isMarked: false, isMultiline: false });
			// A model that forgets to close a fence still means the call with which its reply ends.
			const outlastsFence = written.includes("DSML") && !text.includes("```", index) && !text.includes("~~~", index);
			start = (!fences.read(before).isOpen || outlastsFence) && isCall ? index : undefined;
		}
		if (groups?.tags && start !== undefined) return start;
		position = groups?.tags ? index + written.length : (bracketEnd(text, index + written.length) ?? text.length);
		// The fence that the match has passed over is still open.
		if (start === undefined && written.includes("```")) fences.readLine("```");
	}
	return /^[\s)\]};`]*$/.test(text.slice(position)) ? start : undefined;
}
