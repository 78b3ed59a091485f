import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { findGitWrite } from "../../src/shell/git-writes.ts";
import { lines, shellNoise } from "./support.ts";

const COMMITS = lines`
	git commit -m x
	git commit -nam --help
	git commit --message --dry-run
	git commit --amend --no-edit
	git -C ../repo -c user.name=x --git-dir .git commit
	git -c alias.x=commit x
	git -c alias.a=b -c 'alias.b=commit -a' a
	git -c 'alias.x=!git add . && git commit' x
	git config alias.ci commit && git ci
	/usr/bin/git commit
	/usr/lib/git-core/git-commit
	'C:\Program Files\Git\git.exe' commit
	\git "com"'mit'
	g\it $'\x63ommit'
	{git,commit}
	GIT_AUTHOR_NAME=x env -u A B=c git commit
	env -S 'git commit'
	sudo -u me nice -n 5 nohup timeout -s KILL 5 git commit
	command git commit
	exec git commit
	time git commit
	flock lock -c 'git commit'
	ls | xargs -n 1 git commit -m
	echo commit | xargs git
	echo commit | xargs -I{} git {}
	find . -name .git -execdir git commit \;
	sh -c 'git commit'
	bash -euo pipefail -lc "cd a; git commit"
	bash -c 'git "$@"' _ commit
	eval git commit
	eval "$(echo git commit)"
	trap 'git commit' EXIT
	echo 'git commit' | sh
	printf 'git add .\ngit %s\n' commit | sudo bash -s
	bash <<< 'git commit'
	bash <(echo git commit)
	git add . && git commit || true
	(cd a; { git commit; }) &
	if true; then git commit; fi
	save() { git commit; }; save
	g() { git "$@"; }; g commit
	echo "$(git commit)"
	x=$(git commit)
	$(which git) commit
	verb=commit; git $verb
	run="git commit -m x"; $run
	run=(git commit); "${"$"}{run[@]}"
	${"$"}{GIT:-git} commit
	for verb in add commit status; do git $verb; done
	git submodule foreach --recursive 'git commit'
	git bisect run git commit
`;

const OTHER_WRITES = lines`
	git push -u origin main
	git merge topic
	git merge --continue
	git merge --squash --commit topic
	git pull --rebase
	git cherry-pick abc
	git revert -m 1 abc
	git rebase main
	git am patch
	git commit-tree abc
	git subtree -P lib push origin main
	git notes add -m x
`;

const HARMLESS = lines`
	git status && git diff && git add -A
	git log --grep commit
	git show commit
	git -C commit status
	git help commit
	git --help commit
	git commit --help
	git push -h
	git commit --dry-run
	git push -n
	git merge --abort
	git merge --no-commit --no-ff topic
	git merge-base a b
	git pull --ff-only
	git cherry-pick -n abc
	git rebase --abort
	git stash push
	git notes show
	git config commit.gpgsign false
	git -c alias.x=commit status
	git -c alias.x=x x
	echo "git commit"
	echo git push > notes
	echo 'git commit' | cat
	echo 'git commit' | sh script.sh
	echo '$(git commit)'
	grep "git push" f
	ls # git commit
	command -v git commit
	sh -c 'echo git commit'
	sh -c ls git commit
	bash -n -c 'git commit'
	find . -name git -o -name commit
	docker push image
	f() { f; f; f; f; }; f
`;

describe("findGitWrite", () => {
	it.each(COMMITS)("finds the commit in %s", (command) => expect(findGitWrite(command)).toBe("commit"));
	it.each(OTHER_WRITES)("finds %s", (command) => expect(findGitWrite(command)).toBe(command.split(" ")[1]));
	it.each(HARMLESS)("finds nothing in %s", (command) => expect(findGitWrite(command)).toBeUndefined());

	it("follows a here-document only into a shell", () => {
		expect(findGitWrite("bash <<END\ngit push\nEND")).toBe("push");
		expect(findGitWrite("cat <<'END' | sh\ngit push\nEND")).toBe("push");
		expect(findGitWrite("cat <<END\n$(git push)\nEND")).toBe("push");
		expect(findGitWrite("cat <<'END' > notes\ngit push\n$(git push)\nEND")).toBeUndefined();
	});

	it("sees through any stack of wrappers", async () => {
		const quote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;
		const wrapper = fc.constantFrom<(command: string) => string>(
			(command) => `env A=b sh -c ${quote(command)}`,
			(command) => `eval ${quote(command)}`,
			(command) => `echo ${quote(command)} | bash`,
			(command) => `(ls && ${command})`,
			(command) => `x=$( ${command} )`,
		);
		await fc.assert(
			fc.property(fc.array(wrapper, { maxLength: 4 }), (wrappers) => {
				const wrap = (command: string) => wrappers.reduce((inner, outer) => outer(inner), command);
				expect(findGitWrite(wrap("git push"))).toBe("push");
				expect(findGitWrite(wrap("git log --grep push"))).toBeUndefined();
			}),
			{ seed: 3, numRuns: 200 },
		);
	});

	it("is not thrown by malformed text", async () => {
		await fc.assert(
			fc.property(
				shellNoise,
				(noise) => findGitWrite(noise) === undefined && findGitWrite(`git push\n${noise}`) === "push",
			),
			{ seed: 4, numRuns: 1000 },
		);
	});

	it("gets past text that nests or grows without end", () => {
		expect(findGitWrite(`x=ab; ${"x=$x$x; ".repeat(60)}git push`)).toBe("push");
		expect(findGitWrite(`x=(a b); ${`x=("\${x[@]}" "\${x[@]}"); `.repeat(60)}git push`)).toBe("push");
		expect(findGitWrite("f() { f; f; f; f; }; f; git push")).toBe("push");
		expect(findGitWrite(`git push; ${"echo $(".repeat(5000)}${")".repeat(5000)}`)).toBe("push");
		expect(findGitWrite(`${"echo $(".repeat(5000)}${")".repeat(5000)}`)).toBeUndefined();
	});
});
