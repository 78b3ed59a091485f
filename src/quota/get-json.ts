// Fetches a small JSON document from a quota source.
const MAX_REPLY_BYTES = 1024 * 1024;

export type Reply = { json: unknown } | { unreadable: string };

/**
 * One GET that follows no redirect and never rejects.
 * A failure is told in our own words: an error's message or a reply's text could repeat the key.
 */
export async function getJson(url: string, signal: AbortSignal, apiKey?: string): Promise<Reply> {
	try {
		const headers = { accept: "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
		const response = await fetch(url, { headers, redirect: "manual", signal });
		if (!response.ok) {
			await response.body?.cancel();
			return { unreadable: describeStatus(response.status, apiKey !== undefined) };
		}
		const chunks: Uint8Array[] = [];
		let size = 0;
		for await (const chunk of response.body ?? []) {
			size += chunk.length;
			if (size > MAX_REPLY_BYTES) return { unreadable: "the reply is larger than 1 MB" };
			chunks.push(chunk);
		}
		return { json: JSON.parse(Buffer.concat(chunks).toString()) };
	} catch (error) {
		if (error instanceof SyntaxError) return { unreadable: "the reply is not JSON" };
		const code = (error as { cause?: { code?: unknown } }).cause?.code;
		return { unreadable: typeof code === "string" ? `the request failed (${code})` : "the request failed" };
	}
}

function describeStatus(status: number, sentKey: boolean): string {
	if (status >= 300 && status < 400) return `HTTP ${status}, a redirect, which is not followed`;
	if (status !== 401 && status !== 403) return `HTTP ${status}`;
	return `HTTP ${status}, ${sentKey ? "the key was refused" : "the gateway asks for a key and none is ever sent"}`;
}
