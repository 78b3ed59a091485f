// Validates settings against a schema, and says what is wrong in words that name the field.
import type { Static, TObject, TSchema } from "typebox";
import type { TLocalizedValidationError } from "typebox/error";
import { Value } from "typebox/value";

/**
 * What is wrong with `value`, one message for each field. `at` is the value's own field name.
 * A string with a `pattern` is explained by its schema's `description`.
 */
export function problemsIn(schema: TSchema, value: unknown, at = ""): string[] {
	if (Value.Check(schema, value)) return [];
	// These two only sum up errors that are listed one by one as well.
	const errors = Value.Errors(schema, value).filter(
		({ keyword }) => keyword !== "anyOf" && keyword !== "additionalProperties",
	);
	const problems = Map.groupBy(
		errors
			.filter((error) => !isRejectedAlternative(error, errors))
			.flatMap((error) => explain(error, schema, value, at)),
		({ field }) => field,
	);
	return [...problems].map(([field, [first]]) => `${field ? `"${field}"` : "the top level"} ${first?.cause}`);
}

/** The keys that the schema knows and accepts, so that one bad value does not cost the others. */
export function validKeys<Schema extends TObject>(schema: Schema, json: Record<string, unknown>) {
	const valid = Object.entries(schema.properties).filter(
		([key, field]) => key in json && Value.Check(field, json[key]),
	);
	return Object.fromEntries(valid.map(([key]) => [key, json[key]])) as Partial<Static<Schema>>;
}

/** A union reports every alternative. A wrong type is noise when another one came closer. */
function isRejectedAlternative(error: TLocalizedValidationError, all: TLocalizedValidationError[]): boolean {
	if (error.keyword !== "type" || !/\/anyOf\/\d+$/.test(error.schemaPath)) return false;
	return all.some(
		(other) =>
			other.instancePath.startsWith(`${error.instancePath}/`) ||
			(other.instancePath === error.instancePath && other.keyword !== "type"),
	);
}

function explain(error: TLocalizedValidationError, schema: TSchema, value: unknown, at: string) {
	const field = error.instancePath.split("/").slice(1).reduce(childField, at);
	const found = `not ${JSON.stringify(Value.Pointer.Get(value, error.instancePath))?.slice(0, 80)}`;
	switch (error.keyword) {
		case "required":
			return error.params.requiredProperties.map((key) => ({ field: childField(field, key), cause: "is missing" }));
		case "boolean":
			return [{ field, cause: "is not a known key" }];
		case "enum":
			return [{ field, cause: `must be one of ${error.params.allowedValues.join(", ")}, ${found}` }];
		case "pattern": {
			const form = Value.Pointer.Get(schema, `${error.schemaPath.slice(1)}/description`);
			return [{ field, cause: `${form ? `must be ${form}` : error.message}, ${found}` }];
		}
		default:
			return [{ field, cause: `${error.message}, ${found}` }];
	}
}

function childField(parent: string, key: string): string {
	if (/^\d+$/.test(key)) return `${parent}[${key}]`;
	return parent ? `${parent}.${key}` : key;
}
