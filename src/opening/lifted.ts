import type { SystemMessage } from "@earendil-works/pi-ai";
import type { OptimizerConfig } from "../config/optimizer.ts";
import type { Band } from "../task/types.ts";
import { PERSONAS, THINKING_STYLE } from "./wording.ts";

export type Style = Pick<OptimizerConfig, "mode" | "text">;

/** Pi's identity sentence is the one that its own prompt begins with, whatever this release has it say. */
const FIRST_SENTENCE = /^.*?(?:[.!](?=\s)|$) */m;

export function restyle(prompt: string, { mode, text }: Style): string {
	if (mode === "keep") return prompt;
	const rest = prompt.replace(FIRST_SENTENCE, "").trimStart();
	return mode === "remove" ? rest : `${text.trim() || THINKING_STYLE}\n\n${rest}`.trimEnd();
}

export function personaSection(band: Band): string {
	return `<approach>\n${PERSONAS[band]}\n</approach>`;
}

/** Pi's leading system message with our two additions. Pass no style for a prompt that the user wrote. */
export function liftedPrompt(prompt: SystemMessage, style: Style | undefined, band: Band | undefined): SystemMessage {
	const sections = { ...prompt.sections };
	if (style && sections.preamble) sections.preamble = restyle(sections.preamble, style);
	if (band) sections["tiller-approach"] = personaSection(band);
	return { ...prompt, sections };
}
