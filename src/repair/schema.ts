// Reads a tool's parameter schema, and checks arguments against it as Pi will.
import { type Tool, type ToolCall, validateToolArguments } from "@earendil-works/pi-ai";

export type Arguments = ToolCall["arguments"];
export type Value = Arguments[string];

/** The parts of JSON Schema that repairs read. Pi's validator has the last word. */
export interface Schema {
	type?: string | string[];
	properties?: Record<string, Schema>;
	required?: string[];
	additionalProperties?: unknown;
	items?: Schema;
	anyOf?: Schema[];
	oneOf?: Schema[];
}

export function isRecord(value: unknown): value is Arguments {
	return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function fieldOf(schema: Schema | undefined, name: string): Schema | undefined {
	return schema?.properties && Object.hasOwn(schema.properties, name) ? schema.properties[name] : undefined;
}

/** Empty when the schema doesn't say. */
export function typesOf(schema: Schema | undefined): string[] {
	return [schema?.type ?? [], ...(schema?.anyOf ?? schema?.oneOf ?? []).map(typesOf)].flat();
}

export function parseJson(text: string): Value | undefined {
	try {
		return JSON.parse(text);
	} catch {
		return undefined;
	}
}

/** The arguments as the tool would get them, or undefined if Pi would reject them. */
export function validated(tool: Tool, args: Arguments): Arguments | undefined {
	try {
		return validateToolArguments(tool, { type: "toolCall", id: "", name: tool.name, arguments: args });
	} catch {
		return undefined;
	}
}
