import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
	type AgentToolResult,
	DEFAULT_MAX_BYTES,
	DEFAULT_MAX_LINES,
	truncateHead,
} from "@earendil-works/pi-coding-agent";
import { totalUsage } from "../models/usage.ts";
import type { ChildReport, SubagentDetails } from "./child/report.ts";
import { evidenceOf, fileList } from "./evidence-text.ts";

/** Room for the line that names the file with the whole text. */
const RESERVE = { bytes: 1024, lines: 4 };

/** `peers` are these children and those of other calls that ran beside them. */
export function resultOf(children: ChildReport[], peers: ChildReport[]): AgentToolResult<SubagentDetails> {
	const whole = sectionsOf(children, peers, Number.POSITIVE_INFINITY).join("\n\n");
	const sections = sectionsOf(children, peers, 20);
	const fits = sections.join("\n\n") === whole && !truncateHead(whole).truncated;
	return {
		content: [{ type: "text", text: fits ? whole : `${shared(sections)}\n\n[Truncated. Whole text: ${keep(whole)}]` }],
		details: { children: children.map((child) => ({ ...child, answer: clip(child.answer, children.length) })) },
		usage: totalUsage(children.flatMap(({ usage }) => Object.values(usage))),
		isError: children.some(({ outcome }) => outcome !== "done"),
	};
}

function sectionsOf(children: ChildReport[], peers: ChildReport[], mostFiles: number): string[] {
	const sections = children.map((child, index) => {
		const label = child.outcome === "done" ? "answer" : "partial or rejected answer";
		const title = `## ${children.length > 1 ? `${index + 1}. ` : ""}${child.agent}: ${child.outcome}`;
		return [title, ...evidenceOf(child, mostFiles), ...(child.answer ? [`${label}:`, child.answer] : [])].join("\n");
	});
	const writes = peers.flatMap(({ id, changed }) => changed.map((path) => ({ id, path })));
	const overlaps = [...Map.groupBy(writes, ({ path }) => path)]
		.map(([path, writers]) => ({ path, ids: [...new Set(writers.map(({ id }) => id))] }))
		.filter(({ ids }) => ids.length > 1 && children.some(({ id }) => ids.includes(id)))
		.map(({ path, ids }) => `${path} (${ids.join(" and ")})`);
	if (overlaps.length === 0) return sections;
	return [`WARNING, overlap: more than one child wrote ${fileList(overlaps, mostFiles)}`, ...sections];
}

/** Each section gets an equal part of the cap, so a long answer cannot push out a sibling's evidence. */
function shared(sections: string[]): string {
	return sections.map((section) => clip(section, sections.length)).join("\n\n");
}

function clip(text: string, sharers: number): string {
	const maxBytes = Math.floor((DEFAULT_MAX_BYTES - RESERVE.bytes) / sharers) - 8;
	const maxLines = Math.floor((DEFAULT_MAX_LINES - RESERVE.lines) / sharers) - 1;
	const lines = text.split("\n", maxLines).join("\n");
	// By bytes and not whole lines, since an answer may be one long line.
	const kept = lines.slice(0, new TextEncoder().encodeInto(lines, new Uint8Array(maxBytes)).read);
	return kept.length < text.length ? `${kept}…` : text;
}

function keep(text: string): string {
	const path = join(mkdtempSync(join(tmpdir(), "pi-tiller-")), "result.md");
	writeFileSync(path, text, { mode: 0o600 });
	return path;
}
