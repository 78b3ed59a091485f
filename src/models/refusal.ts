// Recognises a provider's refusal of the content, which is reported and never routed around.
// No status marks one, so this is the one place where a provider's words decide against a move.

const REFUSING_STOP = /refusal|sensitive|safety|content.?filter|prohibited|blocklist|guardrail|recitation|spii/i;

const REFUSING_WORDS = [
	/content.?(?:exists.?risk|blocked|filter(?:ed|ing)?\b|moderation|(?:management.?)?policy|violat)/i,
	/(?:inappropriate|unsafe|sensitive|prohibited|harmful).?(?:content|words?)/i,
	/contains? sensitive|new_sensitive|data.?inspection.?failed|considered high risk|censorship/i,
	/\b(?:content|input|message|prompt|request) (?:was|has been) flagged|flagged (?:this|your)/i,
	/\b(?:blocked (?:by|due to|for)|violated)(?: \w+){0,2} (?:safety|guardrail)|for safety reasons/i,
	/(?<!大小写不?)敏感|涉敏|内容.{0,8}(?:违规|不安全|不合规|审核)|(?:违规|不安全|不当)的?(?:内容|信息)/,
];

/** These also explain a suspended account, so they count only when no account is named. */
const POLICY_WORDS = /(?:usage|safety|cyber).?(?:polic|guideline|system)/i;
const NAMES_ACCOUNT = /\byour (?:account|organi[sz]ation|(?:api )?key|access)\b/i;

/** A filter that is down, or a parameter that is named for one, says nothing of the content. */
const NO_VERDICT = [
	/(?:filter\w*|moderation)(?: \w+){0,3} (?:unavailable|timed out)/i,
	/(?:unknown|unrecognized|unsupported) (?:request )?(?:argument|field|parameter)/i,
];

/** These are about the login, the account, the model or the rate, whatever words come with them. */
const NEVER_ABOUT_CONTENT = [401, 402, 404, 408, 410, 429];

export function isContentRefusal(error: string, status = 0, finishReason = ""): boolean {
	const says = (words: RegExp) => words.test(error);
	if (REFUSING_STOP.test(finishReason)) return true;
	if (NEVER_ABOUT_CONTENT.includes(status) || NO_VERDICT.some(says)) return false;
	return REFUSING_WORDS.some(says) || (says(POLICY_WORDS) && !says(NAMES_ACCOUNT));
}

/** Chat Completions streams a refusal in a field of its own, which Pi takes for an empty reply. */
export function refusalIn(event: unknown): string {
	return (event as { choices?: { delta?: { refusal?: string } }[] } | null)?.choices?.[0]?.delta?.refusal ?? "";
}
