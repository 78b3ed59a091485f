// Remembers the parent's last request as it was sent, for a forked child to begin with.
//
// The branch will not do: it has neither the opening's prompt nor other extensions' redaction.
import type { Message } from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { ModelRef } from "../../config/model-ref.ts";
import { addStreamLayer, type ModelRequest } from "../../host/stream.ts";

export interface SentRequest {
	model: ModelRef;
	/** After every context hook, with the prompt and the tools as system messages. */
	messages: Message[];
	/** Some APIs find their cache by this key, which Pi makes from the session's id. */
	cacheKey?: string;
}

function modelOf({ model, options }: ModelRequest): ModelRef {
	return { provider: model.provider, id: model.id, thinking: options.reasoning ?? "off" };
}

/** Returns a function that gives the newest request that was answered. */
export function rememberLastRequest(pi: ExtensionAPI): () => SentRequest | undefined {
	let last: SentRequest | undefined;
	addStreamLayer(pi, {
		position: "provider",
		wants: () => true,
		async *stream(request, send) {
			let cacheKey: string | undefined;
			const onPayload: typeof request.options.onPayload = async (made, model) => {
				const payload = (await request.options.onPayload?.(made, model)) ?? made;
				cacheKey = (payload as { prompt_cache_key?: string }).prompt_cache_key;
				return payload;
			};
			for await (const event of send({ ...request, options: { ...request.options, onPayload } })) {
				if (event.type === "done") last = { model: modelOf(request), messages: request.context.messages, cacheKey };
				yield event;
			}
		},
	});
	return () => last;
}
