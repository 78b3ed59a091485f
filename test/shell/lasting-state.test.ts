import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { changesShellState } from "../../src/shell/lasting-state.ts";
import { lines, shellNoise } from "./support.ts";

const LASTING = lines`
	cd src
	ls && cd src && ls
	builtin cd src
	pushd src >/dev/null
	export A=b
	A=b; export A
	declare -gx A=b
	source .venv/bin/activate
	. ./env
	eval "$(direnv export bash)"
	eval 'cd src'
	{ cd src; } 2>/dev/null
	if [ -d src ]; then cd src; fi
	! cd src
`;

const PASSING = lines`
	ls
	(cd src && ls)
	echo $(cd src; pwd)
	for f in $(cd src; ls); do echo $f; done
	cd src | cat
	cd src &
	bash -c 'cd src'
	A=b make
	export -p
	declare A=b
	command -v cd
	echo cd src
	eval ls
`;

describe("changesShellState", () => {
	it.each(LASTING)("is true of %s", (command) => expect(changesShellState(command)).toBe(true));
	it.each(PASSING)("is false of %s", (command) => expect(changesShellState(command)).toBe(false));

	it("is not thrown by malformed text", async () => {
		await fc.assert(
			fc.property(shellNoise, (noise) => changesShellState(`cd a\n${noise}`)),
			{ seed: 5, numRuns: 500 },
		);
	});
});
