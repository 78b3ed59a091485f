// Tells the GitHub CLI's commands that only read from those that change something.
import { hasOnlyOptions, hasOption, splitOptions, valuesOf, words } from "./options.ts";
import { hidesOption, isFixed } from "./unknown-text.ts";

/** `auth token` is absent because it prints a secret, and `download` because it writes files. */
const READING_COMMANDS = new RegExp(
	`^(${[
		"(pr|issue|repo|run|release|workflow|gist|project|ruleset) (view|list|ls)",
		"(label|cache|org|extension|secret|variable|config) (list|ls)",
		"project (item|field)-list",
		"run watch",
		"(pr|issue|auth) status",
		"pr (diff|checks)",
		"search (code|commits|issues|prs|repos)",
		"status|version|help( \\w+)?",
	].join("|")})$`,
);

const API_OPTIONS = words(`-X --method -H --header -q --jq -t --template -i --include --paginate
	--slurp --silent --cache -f --raw-field -F --field`);

/** Whether `gh` with these arguments changes nothing, here or on GitHub. */
export function ghReads(args: string[]): boolean {
	if (args.some(hidesOption)) return false;
	const [group, ...rest] = afterRepository(args);
	if (group === "api") return apiReads(rest);
	const line = splitOptions(rest, { short: "RqtLlsSaAbBHe" });
	// `-w` opens a browser, except where it names a workflow. `-t` shows the token in `auth status`.
	if (hasOption(line, "--web", "--show-token") || (hasOption(line, "-w") && group !== "run")) return false;
	if (hasOption(line, "-t") && group === "auth") return false;
	return READING_COMMANDS.test([group, ...afterRepository(rest).slice(0, 1)].join(" "));
}

/** Nothing if another option comes first, since its value could pass for the subcommand. */
function afterRepository(args: string[]): string[] {
	const line = splitOptions(args, { short: "R", long: ["--repo"], ordered: true });
	return hasOnlyOptions(line, ["-R", "--repo"]) ? line.operands : [];
}

/** A field turns the request into a POST, unless the method is given. */
function apiReads(args: string[]): boolean {
	const long = words("--method --header --jq --template --cache --raw-field --field");
	const line = splitOptions(args, { short: "XHqtfF", long });
	const methods = valuesOf(line, "-X", "--method");
	const fields = valuesOf(line, "-f", "-F", "--raw-field", "--field");
	// `@file` would send a local file, and the URL of another host could send it anywhere.
	const endpoint = line.operands.join().replace(/^https:\/\/api\.github\.com\//, "");
	if (fields.some((field) => field.includes("=@")) || endpoint.includes("://")) return false;
	if (!hasOnlyOptions(line, API_OPTIONS) || /method/i.test(valuesOf(line, "-H", "--header").join())) return false;
	if (endpoint === "graphql") return fields.every((field) => isFixed(field) && !field.includes("mutation"));
	return methods.length > 0 ? methods.every((method) => /^get$/i.test(method)) : fields.length === 0;
}
