import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readsOnly } from "../../src/shell/reads-only.ts";
import { lines, shellNoise } from "./support.ts";

const READERS = lines`
	cd src && pwd && ls -la
	ls ~/project/*.{ts,js} 2>/dev/null || echo none
	cat package.json | head -50; tail -n +3 README.md
	wc -l $(git ls-files '*.ts') | sort -rn | head
	grep -rn "rm -rf > x" . --include=*.ts 2>&1 | cut -d: -f1 | uniq -c
	rg -n --pre-glob '*.gz' -g '!dist' TODO "$HOME/code"
	find . -type f -name '*.ts' -not -path '*/node_modules/*' | xargs wc -l
	find "$PWD" -name *.md -exec sed -n 1,5p {} \;
	find . -print0 | xargs -0 -I{} head -1 {}
	find . -exec grep -l foo {} +
	git ls-files | grep -v test | head -n 20 | xargs rg -n TODO
	grep -rl foo . | xargs -I{} sed -n 1p {}
	find . -name '*.md' | while read -r f; do sed -n 1,3p "$f"; done
	pwd | sed 's/[^/]*$//; /[[:space:]/]/d'
	tree -L 2 -I node_modules
	sed -n '10,20p;40,$p' a.ts
	sed -n '/^export/,/^}/{p}' a.ts
	sed -E -e 's/a(w)/e/g' -e 's|x|y|' a.ts
	awk -F: '$3 > 100 && NR >= 2 || /x/ { print $1 }' table
	sort -t o -k2 -u names
	which node; command -v rg; type ls
	node --version && python3 -V && go version && git --version
	git status --short && git log --oneline -5 && git diff HEAD~1 -- src
	git -C ../other --no-pager show HEAD:README.md
	git -c color.ui=never log --format='%h %s' $(git merge-base main HEAD)..HEAD
	git diff --output-indicator-new=+
	git branch; git branch -avv; git branch --list 'fix/*'; git branch --contains HEAD
	git tag -l; git remote -v; git stash list; git reflog -5; git worktree list
	git config user.name; git config --global --get-regexp alias
	for f in src/*.ts; do echo "== $f"; sed -n 1,5p "$f"; done
	for d in $(ls); do git -C "$d" status; done
	FILE=src/a.ts; sed -n 1p $FILE
	ls | while IFS= read -r name; do wc -c "$name"; done
	if [ -f a ]; then cat a; elif [[ -d b ]]; then ls b; fi
	(cd src; ls) && { pwd; } >/dev/null
	diff <(ls a) <(ls b) >&2
	LC_ALL=C sort < names
	GIT_PAGER=cat git log
	env | grep PATH
	env LANG=C timeout 5 /usr/bin/grep x y
	bash -lc 'ls | wc -l'
	printf '%s\n' "$(cat a)" $((1 + 2))
	set -euo pipefail; date +%F
	gh pr view 12 --json title,body -q .title && gh pr diff 12 --name-only | head
	gh issue list -R owner/repo --label bug -L 5; gh -R owner/repo issue view 3 --comments
	GH_PAGER= gh pr --repo owner/repo checks; gh run list -w ci.yml; gh auth status
	gh api repos/{owner}/{repo}/pulls/1/comments --paginate --jq '.[].body'
	gh api -X GET search/issues -f q=crash; gh api graphql -f query='{ viewer { login } }'
	gh pr view $(git branch --show-current); git symbolic-ref refs/remotes/origin/HEAD
	jq .scripts package.json <<< '{}'
`;

const OTHERS = lines`
	rm a
	npm test
	gh pr merge 12
	gh pr checkout 12
	gh pr --title view create
	gh pr view 12 --web
	gh issue comment 3 --body list
	gh repo clone owner/view
	gh auth token
	gh auth status -t
	gh run download 1
	gh api repos/o/r/issues -f title=x
	gh api -XDELETE repos/o/r
	gh api repos/o/r/issues --input body.json
	gh api -X GET search/code -F q=@.env
	gh api graphql -f query='mutation { x }'
	gh co 12
	gh api https://example.invalid/x
	git clean -fd
	./ls
	/tmp/bin/ls
	./tool --version
	$cmd a
	l* a
	ls > out
	ls 2>>log
	ls &>out
	ls >&out
	ls >| out
	cat <> file
	{ ls; } > out
	ls > /dev/null$x
	cat < /dev/tcp/localhost/1
	ls | tee out
	ls &
	ls "
	ls $(
	echo $(rm a)
	echo "${"`"}rm a${"`"}"
	echo ${"$"}{x:-$(rm a)}
	echo ${"$"}{PATH:=.}
	echo ${"$"}{x@P}
	echo $((PATH=1))
	cat <(rm a)
	cat <<< $(rm a)
	[[ -n $(rm a) ]]
	case $(rm a) in *) ls;; esac
	ls() { pwd; }
	sed -i s/a/b/ f
	sed -ni p f
	sed --in-pl s/a/b/ f
	sed -n p f -i
	sed -n 'w out' f
	sed -n '1p;2w out' f
	sed 's/a/b/w out' f
	sed 's/a/b/e' f
	sed -e p -e '1e rm a' f
	sed -f script f
	sed "$script" f
	sed -n p {-i,f}
	sed 's/[/]/g;s/w out/x/' f
	sed 's/[]/]/g;s/w out/x/' f
	cat flags | while read f; do sed $f p file; done
	ls | grep -o -e -i | xargs sed p file
	ls | xargs uniq
	git notes --ref list add -m x
	x=-i; sed $x s/a/b/ f
	for i in 1 2; do sort $b f; b=$a; a=-oout; done
	find . -delete
	find . -fprint out
	find . -fprintf out %p
	find . $(echo -delete)
	find . $unset-delete
	find . -exec rm {} +
	find . -exec cat {} \; -delete
	find . -exec {} \;
	find . -exec sh -c 'cat {}' \;
	find . -exec uniq {} +
	sort -o out in
	sort -rno out in
	sort --out=out in
	sort --compress-program=rm in
	sort $(cat flags) in
	uniq in out
	uniq -c *
	xxd in out
	tree -ao out
	rg --pre rm x
	rg -e -- --pre=rm
	fd -x rm
	awk 'BEGIN { system("rm a") }'
	awk '{ print > "out" }' f
	awk '{ print | "sh" }' f
	awk '{ print ";" >> "out" }' f
	awk -f program f
	gawk -i inplace 1 f
	date -s tomorrow
	hostname new
	printf -v PATH .
	git commit -m x
	git checkout main
	git fetch
	git branch new
	git branch -v new
	git branch -D old
	git branch --list -d old
	git tag v1
	git stash
	git stash -m list
	git remote add origin url
	git reflog expire --all
	git config user.name me
	git config user.name --get
	git config --unset user.name
	git config edit
	git symbolic-ref HEAD refs/heads/x
	git diff --output=out
	git log --outp out
	git grep -Orm x
	git -c core.fsmonitor=rm status
	git -c alias.x=commit x
	git --exec-path=. status
	PATH=. ls
	PATH=.; ls
	for PATH in .; do ls; done
	read PATH
	export PATH=.
	LD_PRELOAD=x.so ls
	GIT_EXTERNAL_DIFF=rm git diff
	env PATH=. ls
	env -S 'rm a'
	sudo ls
	timeout 5 rm a
	command time -o out ls
	ls | xargs rm
	echo -i | xargs sed s/a/b/ f
	echo rm a | xargs env
	echo rm | xargs -I ls env ls a
	bash -c 'rm a'
	bash script.sh
	echo ls | sh
	eval ls
	source file
	constructor
`;

describe("readsOnly", () => {
	it.each(READERS)("passes %s", (command) => expect(readsOnly(command)).toBe(true));
	it.each(OTHERS)("holds %s", (command) => expect(readsOnly(command)).toBe(false));

	it("judges a here-document by whether it expands", () => {
		expect(readsOnly("cat <<'END'\n$(rm a)\nEND")).toBe(true);
		expect(readsOnly("cat <<END\n$(rm a)\nEND")).toBe(false);
		expect(readsOnly("cat <<END > out\nx\nEND")).toBe(false);
	});

	it("passes a chain only when every link reads", async () => {
		const link = fc.constantFrom(...READERS);
		const joint = fc.constantFrom(" && ", " || ", "; ", "\n");
		await fc.assert(
			fc.property(link, joint, link, fc.constantFrom(...OTHERS), (first, by, second, other) => {
				expect(readsOnly(first + by + second)).toBe(true);
				expect(readsOnly(first + by + other)).toBe(false);
				expect(readsOnly(other + by + second)).toBe(false);
			}),
			{ seed: 1, numRuns: 300 },
		);
	});

	it("holds a writer whatever text follows it", async () => {
		await fc.assert(
			fc.property(shellNoise, (noise) => !readsOnly(`ls ${noise}\nrm a`) || /<<|\\$/.test(noise)),
			{ seed: 2, numRuns: 1000 },
		);
	});

	it("holds what is nested too deeply to follow", () => {
		expect(readsOnly(`${"echo $(".repeat(5000)}rm a${")".repeat(5000)}`)).toBe(false);
		expect(readsOnly(`${"( ".repeat(5000)}rm a${" )".repeat(5000)}`)).toBe(false);
		expect(readsOnly(`${"env ".repeat(5000)}ls`)).toBe(false);
	});
});
