// Lets the user pick from a list that may be long. Pi's own selector neither scrolls nor searches.
import { DynamicBorder, type ExtensionContext, getSelectListTheme } from "@earendil-works/pi-coding-agent";
import { fuzzyFilter, Input, SelectList, Text } from "@earendil-works/pi-tui";

const VISIBLE_ROWS = 10;

/** Outside the terminal there is no search as one types, so a longer list is narrowed first. */
const LONG_LIST = 15;

/** Resolves to the chosen label, or to undefined on Escape. */
export function search(
	ctx: ExtensionContext,
	title: string,
	hint: string,
	labels: string[],
): Promise<string | undefined> {
	return (ctx.mode === "tui" ? searchAsTyped : searchThenSelect)(ctx, title, hint, labels);
}

/** Labels that hold every word of the query, in their own order. Failing that, fuzzy matches. */
function matching(labels: string[], query: string): string[] {
	const words = query.toLowerCase().split(/\s+/);
	const exact = labels.filter((label) => words.every((word) => label.toLowerCase().includes(word)));
	return exact.length > 0 ? exact : fuzzyFilter(labels, query, (label) => label);
}

async function searchThenSelect(
	ctx: ExtensionContext,
	title: string,
	hint: string,
	labels: string[],
): Promise<string | undefined> {
	const query = labels.length > LONG_LIST ? await ctx.ui.input(`${title}: part of its name, or nothing for all`) : "";
	if (query === undefined) return undefined;
	const found = matching(labels, query);
	return ctx.ui.select(`${title}. ${hint}`, found.length > 0 ? found : labels);
}

function searchAsTyped(
	ctx: ExtensionContext,
	title: string,
	hint: string,
	labels: string[],
): Promise<string | undefined> {
	return ctx.ui.custom((_tui, theme, keys, done) => {
		const border = new DynamicBorder((line) => theme.fg("border", line));
		const heading = new Text(`${theme.fg("accent", theme.bold(`${title}. Type to search.`))}\n${hint}`, 1, 1);
		const query = new Input();
		query.focused = true;
		const listMatches = () => {
			const items = matching(labels, query.getValue()).map((label) => ({ value: label, label }));
			const style = { ...getSelectListTheme(), noMatch: () => theme.fg("muted", "  Nothing matches") };
			const list = new SelectList(items, VISIBLE_ROWS, style);
			list.onSelect = ({ value }) => done(value);
			list.onCancel = () => done(undefined);
			return list;
		};
		let list = listMatches();
		return {
			render: (width) => [border, heading, query, list, border].flatMap((part) => part.render(width)),
			invalidate: () => heading.invalidate(),
			handleInput(data) {
				const moves = ["up", "down", "pageUp", "pageDown", "confirm", "cancel"] as const;
				if (moves.some((move) => keys.matches(data, `tui.select.${move}`))) return list.handleInput(data);
				query.handleInput(data);
				list = listMatches();
			},
		};
	});
}
