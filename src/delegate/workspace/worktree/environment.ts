// The environment of a command in a copy. Whatever leads into the project must lead into the copy,
// or a check would pass on the user's code.
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { delimiter, isAbsolute, join } from "node:path";
import { withoutGitLocation } from "../git.ts";
import type { Copy } from "./copy.ts";
import { movePath } from "./relocate.ts";

/** Python runs this at start-up. It serves an environment outside the project, such as conda's. */
const sitecustomize = ({ root, path }: Copy) => `import os, sys

def moved(path, root=${JSON.stringify(join(root, "/"))}, copy=${JSON.stringify(join(path, "/"))}):
    there = copy + path[len(root):]
    return there.rstrip(os.sep) if (path + os.sep).startswith(root) and os.path.exists(there) else path

sys.path[:] = [moved(path) for path in sys.path if path != os.path.dirname(__file__)]
for name, finder in list(sys.modules.items()):
    if name.startswith("__editable__") and hasattr(finder, "MAPPING"):
        finder.MAPPING.update({package: moved(path) for package, path in finder.MAPPING.items()})

this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # The one that this file hides, if any.
except ImportError:
    sys.modules["sitecustomize"] = this
`;

function pythonFolder({ gitDir }: Copy): string {
	return join(gitDir, "info");
}

export function prepareEnvironment(copy: Copy): Promise<void> {
	return writeFile(join(pythonFolder(copy), "sitecustomize.py"), sitecustomize(copy));
}

export function environmentIn(copy: Copy, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
	const move = (entry: string) => {
		const there = isAbsolute(entry) ? movePath(entry, copy.root, copy.path) : entry;
		return there !== entry && existsSync(there) ? there : entry;
	};
	const entries = Object.entries(withoutGitLocation(env));
	const moved = Object.fromEntries(
		entries.map(([name, value]) => [name, value?.split(delimiter).map(move).join(delimiter)]),
	);
	return { ...moved, PYTHONPATH: [pythonFolder(copy), moved.PYTHONPATH].filter(Boolean).join(delimiter) };
}
