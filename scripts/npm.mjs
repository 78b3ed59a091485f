// Runs npm, or another package manager, from inside a script that one of them has started.
import { execFileSync } from "node:child_process";

/** Settings that say how to reach the registry. npm hands a script its other flags too. */
const CONNECTION =
	/^npm_config_(?:.*registry|\/\/.*|_auth.*|cache|(?:user|global)config|.*proxy|ca|cafile|strict.ssl)$/i;

/** Runs the command as if it had been typed in `options.cwd`, and returns its output. */
export function runPackageManager([program, ...args], options) {
	const env = Object.entries(process.env).filter(([name]) => !/^npm_/i.test(name) || CONNECTION.test(name));
	return execFileSync(program, args, {
		env: Object.fromEntries(env),
		encoding: "utf8",
		stdio: ["ignore", "pipe", "pipe"],
		// On Windows npm and pnpm are batch files.
		shell: process.platform === "win32" && !program.endsWith(".exe"),
		...options,
	});
}
