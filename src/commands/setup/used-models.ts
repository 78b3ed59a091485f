// The models that the user has shown they use. Setup proposes no other: having a provider's key
// says nothing about which of its hundreds of models they would pay for, or trust with their code.
import { createReadStream, globSync, statSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Api, Model } from "@earendil-works/pi-ai";
import { type ExtensionContext, getAgentDir, parseSessionEntries } from "@earendil-works/pi-coding-agent";
import { type ModelId, sameModel } from "../../config/model-ref.ts";
import { usableModels } from "../../models/resolve.ts";

const RECENT_SESSIONS = 20;
const RECENT_MS = 30 * 24 * 60 * 60 * 1000;
const TAIL_BYTES = 512 * 1024;

/** A longer scope comes from a pattern such as `openai/*`, which chooses no model in particular. */
const MAX_SCOPE = 12;

/** The current model first, then the scoped ones, then those of recent sessions. */
export async function usedModels(ctx: ExtensionContext): Promise<Model<Api>[]> {
	const scoped = ctx.scopedModels.length <= MAX_SCOPE ? ctx.scopedModels.map(({ model }) => model) : [];
	const recent = await Promise.all(recentSessions(ctx).map(modelsThatAnswered));
	// A free endpoint may keep what it is sent, so having tried one once is not enough.
	const others = [...scoped, ...recent.flat()].filter(({ id }) => !id.endsWith(":free"));
	const usable = usableModels(ctx.modelRegistry);
	const used = [...(ctx.model ? [ctx.model] : []), ...others];
	return [...new Set(used.flatMap((id) => usable.find((model) => sameModel(model, id)) ?? []))];
}

/** Of all projects. `SessionManager.listAll` would read every session ever stored. */
function recentSessions(ctx: ExtensionContext): { path: string; size: number }[] {
	const inFolder = (cwd: string, pattern: string) => (cwd ? globSync(pattern, { cwd }).map((it) => join(cwd, it)) : []);
	const paths = new Set([
		...inFolder(join(getAgentDir(), "sessions"), "*/*.jsonl"),
		...inFolder(ctx.sessionManager.getSessionDir(), "*.jsonl"),
	]);
	return [...paths]
		.flatMap((path) => {
			const { size = 0, mtimeMs = 0 } = statSync(path, { throwIfNoEntry: false }) ?? {};
			return Date.now() - mtimeMs < RECENT_MS ? { path, size, mtimeMs } : [];
		})
		.sort((a, b) => b.mtimeMs - a.mtimeMs)
		.slice(0, RECENT_SESSIONS);
}

/** Reads the end of a session, where the cut first line is skipped like any that does not parse. */
async function modelsThatAnswered({ path, size }: { path: string; size: number }): Promise<ModelId[]> {
	const tail = await text(createReadStream(path, { start: Math.max(0, size - TAIL_BYTES) })).catch(() => "");
	return parseSessionEntries(tail).flatMap((entry) => {
		const message = entry.type === "message" ? entry.message : undefined;
		const answered = message?.role === "assistant" && message.stopReason !== "error";
		return answered ? { provider: message.provider, id: message.model } : [];
	});
}
