import { parseFrontmatter } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { problemsIn, validKeys } from "../../config/problems.ts";
import { messageOf } from "../../errors.ts";

/** A project agent's name reaches the model before the user has approved the file, so it cannot be a sentence. */
export const AGENT_NAME = /^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u;

const List = Type.Union([Type.String(), Type.Array(Type.String())]);

/** An unquoted description in the frontmatter, with the lines that continue it. */
const BARE_DESCRIPTION = /^(---.*(?:\r?\n(?!---).*)*?\r?\ndescription:[ \t]+)([^\s"'[{|>].*(?:\r?\n[ \t]+\S.*)*)/i;

const Frontmatter = Type.Object({
	name: Type.Optional(
		Type.String({ pattern: AGENT_NAME.source, description: "one word of letters, digits, - _ or ." }),
	),
	description: Type.Optional(Type.String()),
	model: Type.Optional(Type.String()),
	tools: Type.Optional(List),
	fallback: Type.Optional(List),
});

/** What an agent file says. Models stay as written, because judging them takes Pi's catalogue. */
export interface AgentDefinition {
	name?: string;
	description: string;
	model?: string;
	fallback: string[];
	/** Absent means the parent's file and shell tools. */
	tools?: string[];
	role: string;
	/** Keys that mean nothing to us, such as another harness's, or a misspelling. */
	unknownKeys: string[];
	/** Why the file cannot be used. */
	problem?: string;
}

export function brokenAgent(problem: string): AgentDefinition {
	return { description: "", fallback: [], role: "", unknownKeys: [], problem };
}

export function parseAgent(text: string): AgentDefinition {
	let parsed: ReturnType<typeof parseFrontmatter>;
	try {
		// A description is prose, and YAML would take a colon, a # or a backtick in it for syntax.
		parsed = parseFrontmatter(
			text
				.trimStart()
				// Text copied from a web page has no-break spaces, which YAML does not take for spaces.
				.replaceAll("\u00a0", " ")
				.replace(BARE_DESCRIPTION, (_, lead, prose) => lead + JSON.stringify(prose)),
		);
	} catch (error) {
		return brokenAgent(`its frontmatter is not valid YAML: ${messageOf(error).split("\n", 1)[0]?.replace(/:$/, "")}`);
	}
	const { frontmatter, body } = parsed;
	if (typeof frontmatter !== "object" || Array.isArray(frontmatter) || Object.keys(frontmatter).length === 0) {
		return brokenAgent("it has no frontmatter; begin it with name, description and model between two --- lines");
	}
	// A key left blank counts as absent. Case is ignored, since a missed `Tools:` would grant the default tools.
	const fields = Object.fromEntries(
		Object.entries(frontmatter).flatMap(([key, value]) => (value === null ? [] : [[key.toLowerCase(), value]])),
	);
	const { name, description = "", model, tools, fallback = [] } = validKeys(Frontmatter, fields);
	return {
		name,
		description: description.trim(),
		model: model?.trim(),
		fallback: itemsOf(fallback),
		tools: tools === undefined ? undefined : itemsOf(tools),
		role: body,
		unknownKeys: Object.keys(fields).filter((key) => !(key in Frontmatter.properties)),
		problem: problemsIn(Frontmatter, fields).join("; ") || undefined,
	};
}

function itemsOf(list: string | string[]): string[] {
	return [list].flat().flatMap((text) => text.split(/[\s,，、]+/).filter(Boolean));
}
