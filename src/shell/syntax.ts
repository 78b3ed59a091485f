// Walks the syntax tree of a bash command line.
import { forEachChild, type SyntaxNode } from "unbash";

export function childrenOf(node: SyntaxNode): SyntaxNode[] {
	const children: SyntaxNode[] = [];
	forEachChild(node, (child) => {
		children.push(child);
	});
	return children;
}

/** Every node in source order, substitutions included. Depth cannot overflow the stack. */
export function* nodesOf(root: SyntaxNode, enters: (node: SyntaxNode) => boolean = () => true): Generator<SyntaxNode> {
	const pending = [root];
	for (let node = pending.pop(); node; node = pending.pop()) {
		yield node;
		if (enters(node)) for (const child of childrenOf(node).reverse()) pending.push(child);
	}
}

/** How far command lines inside command lines (`sh -c`, `eval`, `xargs`) are followed. */
export const MAX_NESTING = 16;
