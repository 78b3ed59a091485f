// The `quota` setting of model-routing.json: its schema, and its pools as typed values.
import { type Static, Type } from "typebox";
import { Value } from "typebox/value";
import { asMeant } from "./as-meant.ts";
import { type ModelId, type ModelRef, ModelRefText, parseModel, parseModelRef, sameModel } from "./model-ref.ts";
import { problemsIn } from "./problems.ts";

const DEFAULT_THRESHOLD = 80;
const closed = (description: string) => ({ additionalProperties: false, description });
const text = (description: string) => Type.String({ minLength: 1, description });

const models = {
	managedModels: Type.Array(
		Type.String({ pattern: "^[^/\\s]+/\\S+$", description: "provider/model, with or without :thinking" }),
		{ minItems: 1, description: "The models that draw on this quota, at any thinking level." },
	),
	fallbackModel: ModelRefText,
};
const threshold = Type.Optional(
	Type.Number({
		minimum: 0,
		maximum: 100,
		default: DEFAULT_THRESHOLD,
		description: "The used percent at which the fallback model takes over.",
	}),
);
const provider = Type.Optional(
	text("The Pi provider whose key and base URL are used. Defaults to that of the managed models."),
);

const POOLS = {
	gateway: Type.Object(
		{
			source: Type.Optional(Type.Literal("gateway")),
			...models,
			endpoint: Type.String({ pattern: "^https?://\\S+$", description: "an http or https URL" }),
			cachePath: Type.Optional(text("The gateway's cache file, which dates a reply that carries no time.")),
			plan: Type.Object(
				{
					provider: Type.Optional(text("The account's provider, as the gateway names it.")),
					plan: Type.Optional(text("The account's plan, as the gateway names it.")),
					windows: Type.Array(text("A window's name."), { minItems: 1, description: "The windows to watch." }),
					threshold,
				},
				closed("Which of the gateway's accounts and windows count."),
			),
		},
		closed("Usage windows read from a gateway."),
	),
	deepseek: Type.Object(
		{
			source: Type.Literal("deepseek"),
			...models,
			provider,
			floor: Type.Object(
				{ CNY: Type.Optional(Type.Number({ minimum: 0 })), USD: Type.Optional(Type.Number({ minimum: 0 })) },
				{ ...closed("The balance to keep in reserve, by currency."), minProperties: 1 },
			),
		},
		closed("A DeepSeek account's balance."),
	),
	openrouter: Type.Object(
		{ source: Type.Literal("openrouter"), ...models, provider, threshold },
		closed("An OpenRouter key's credit limit."),
	),
	headers: Type.Object(
		{ source: Type.Literal("headers"), ...models, threshold },
		closed("Anthropic's or Codex's subscription windows, read from the models' replies."),
	),
};

const Pool = Type.Union([POOLS.gateway, POOLS.deepseek, POOLS.openrouter, POOLS.headers]);
const Source = Type.Object({ source: Type.Optional(Type.Enum(["gateway", "deepseek", "openrouter", "headers"])) });

export const QuotaSetting = Type.Union([Pool, Type.Array(Pool)], {
	description: "One pool or a list. A pool sends its managed models' work to a fallback model when its quota runs low.",
});

export interface GatewayPlan {
	provider?: string;
	plan?: string;
	windows: string[];
}

export type QuotaPool = { managedModels: ModelId[]; fallbackModel: ModelRef } & (
	| { source: "gateway"; endpoint: string; cachePath?: string; plan: GatewayPlan; threshold: number }
	| { source: "deepseek"; provider: string; floor: Partial<Record<string, number>> }
	| { source: "openrouter"; provider: string; threshold: number }
	| { source: "headers"; threshold: number }
);

/** Reads the `quota` setting. An invalid pool is left out and harms no other; a stray key is only named. */
export function parseQuota(value: unknown): { pools: QuotaPool[]; problems: string[] } {
	const pools: QuotaPool[] = [];
	const problems: string[] = [];
	for (const [index, written] of [value].flat().entries()) {
		if (written === undefined || written === null) continue;
		const at = Array.isArray(value) ? `quota[${index}]` : "quota";
		// The source is settled first, so that only its own fields are asked for.
		const sourced = asMeant(Source, written);
		const schema = Value.Check(Source, sourced) ? POOLS[sourced.source ?? "gateway"] : Source;
		const entry = asMeant(schema, written);
		const known = Value.Clean(schema, structuredClone(entry));
		const found = Value.Check(schema, known) ? parsePool(known as Static<typeof Pool>, at) : undefined;
		const isUsable = typeof found === "object";
		const faults = [...problemsIn(schema, entry, at), ...(typeof found === "string" ? [found] : [])];
		const scope = [value].flat().length > 1 ? " for that pool" : "";
		problems.push(...(isUsable ? faults : [`${faults.join(" and ")}, so the quota guard is off${scope}`]));
		if (isUsable) pools.push(found);
	}
	return { pools, problems };
}

/** The pool, or what is wrong with it beyond its shape. */
function parsePool(written: Static<typeof Pool>, at: string): QuotaPool | string {
	const managedModels = written.managedModels
		.flatMap((text) => parseModel(text) ?? [])
		.map(({ provider, id }) => ({ provider, id }));
	const fallbackModel = parseModelRef(written.fallbackModel) as ModelRef;
	if (managedModels.some((model) => sameModel(model, fallbackModel)))
		return `"${at}.fallbackModel" must not be one of the pool's managedModels, which match at any thinking level`;
	const common = { managedModels, fallbackModel };

	if (written.source === "headers") return { threshold: DEFAULT_THRESHOLD, ...written, ...common };
	if (written.source === "deepseek" || written.source === "openrouter") {
		const [provider, other] = written.provider ? [written.provider] : new Set(managedModels.map((it) => it.provider));
		if (!provider || other) return `"${at}.provider" is missing, and the managed models have several providers`;
		if (written.source === "deepseek") return { ...written, ...common, provider };
		return { threshold: DEFAULT_THRESHOLD, ...written, ...common, provider };
	}
	const endpoint = URL.parse(written.endpoint);
	if (!endpoint || endpoint.username || endpoint.password)
		return `"${at}.endpoint" must be a valid URL with no user name or password`;
	const { threshold = DEFAULT_THRESHOLD, ...plan } = written.plan;
	return { ...written, ...common, source: "gateway", plan, threshold };
}
