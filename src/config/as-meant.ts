// Reads hand-written settings as their author meant them, before they are validated.
import { type TSchema, Type } from "typebox";
import { Value } from "typebox/value";

/** A plain decimal, with or without a unit. "1,000" is left out: it is 1 in much of the world. */
const NUMBER_AS_TEXT = /^\$?\s*(-?(?:\d+\.?\d*|\.\d+))\s*(?:%|\$|usd)?$/i;

const BOOLEAN_WORDS = new Map([
	...["true", "yes", "on"].map((word) => [word, true] as const),
	...["false", "no", "off"].map((word) => [word, false] as const),
]);

/**
 * A copy of `value` in the form that `schema` asks for, wherever the meaning is plain: numbers and
 * booleans written as text, keys and words in another case, stray spaces, one item for a list, and
 * null for "not set". Anything else is kept as it is, for validation to name.
 */
export function asMeant(schema: TSchema, value: unknown): unknown {
	if (Type.IsUnion(schema)) {
		const readings = schema.anyOf.map((option) => asMeant(option, value));
		return readings.find((reading) => Value.Check(schema, reading)) ?? value;
	}
	if (Type.IsArray(schema)) {
		if (typeof value !== "string" && !Array.isArray(value)) return value;
		return [value].flat().flatMap((item) => (item === null ? [] : [asMeant(schema.items, item)]));
	}
	if (isRecord(value)) return Object.fromEntries(entriesAsMeant(schema, value));
	return typeof value === "string" ? textAsMeant(schema, value) : value;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
	return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The form in which keys are compared: `maxTurns`, `max_turns` and `Max-Turns` are one key. */
export function foldKey(key: string): string {
	return key.toLowerCase().replace(/[\s_-]/g, "");
}

function entriesAsMeant(schema: TSchema, written: Record<string, unknown>): [string, unknown][] {
	const entries = Object.entries(written).filter(([, value]) => value !== null);
	if (Type.IsRecord(schema)) return entries.map(([key, value]) => [key, asMeant(Type.RecordValue(schema), value)]);
	const fields = Type.IsObject(schema) ? Object.entries(schema.properties) : [];
	return entries.map(([key, value]) => {
		const [name, field] = fields.find(([name]) => foldKey(name) === foldKey(key)) ?? [];
		// If the exact spelling is there too, this one stays a stray key for validation to name.
		const isStray = !name || !field || (name !== key && entries.some(([other]) => other === name));
		return isStray ? [key, value] : [name, asMeant(field, value)];
	});
}

function textAsMeant(schema: TSchema, text: string): unknown {
	const word = text.trim();
	if (Type.IsNumber(schema) || Type.IsInteger(schema)) {
		const digits = NUMBER_AS_TEXT.exec(word.normalize("NFKC"))?.[1];
		return digits ? Number(digits) : text;
	}
	if (Type.IsBoolean(schema)) return BOOLEAN_WORDS.get(word.toLowerCase()) ?? text;
	const choices = Type.IsEnum(schema) ? schema.enum : Type.IsLiteral(schema) ? [schema.const] : undefined;
	if (choices) return choices.find((choice) => foldKey(String(choice)) === foldKey(word)) ?? text;
	// Free text, such as the user's own rule, has no pattern and is kept to the letter.
	return "pattern" in schema ? word : text;
}
