import { execFileSync } from "node:child_process";

/** Settings that say how to reach the registry. npm hands a script every other flag of the outer command too. */
const CONNECTION =
	/^npm_config_(?:.*registry|\/\/.*|_auth.*|cache|(?:user|global)config|.*proxy|ca|cafile|strict.ssl)$/i;

/** Runs npm in `cwd` as if it had been typed there, and returns its output. */
export function npm(args, cwd) {
	const env = Object.entries(process.env).filter(([name]) => !/^npm_/i.test(name) || CONNECTION.test(name));
	return execFileSync("npm", [...args, "--no-audit", "--no-fund", "--loglevel=error"], {
		cwd,
		env: Object.fromEntries(env),
		encoding: "utf8",
		stdio: ["ignore", "pipe", "inherit"],
		shell: process.platform === "win32",
	});
}
