#!/usr/bin/env bats
# The user's own git set-up in a session: settings, hooks, filters and signatures.
# shellcheck disable=SC2016,SC2154 # scripts expand inside; bats' `run` sets stderr
# shellcheck disable=SC2030,SC2031 # each test sets its own variables

load helpers
load git
load lifecycle

setup() {
	common_setup
	make_repo "$HOME/app"
}

# program PATH SCRIPT
program() {
	mkdir -p "$(dirname "$1")"
	printf '#!/bin/sh\n%s\n' "$2" >"$1"
	chmod +x "$1"
}

assert_refuses_forbidden() {
	commit_inside "$1" allowed
	run ! commit_inside "$1" forbidden
	assert_equal "$(git log --format=%s "main..sessions/$1")" "Add allowed"
}

sign_with_ssh() {
	mkdir ~/.ssh
	ssh-keygen -qt ed25519 -N '' -f ~/.ssh/id
	echo "test@example.invalid $(<~/.ssh/id.pub)" >~/signers
	git config --global gpg.format ssh
	git config --global user.signingKey ~/.ssh/id
	git config --global gpg.ssh.allowedSignersFile ~/signers
	git config --global commit.gpgSign true
}

@test "settings are copied unless they are secret, and policy names the rest" {
	git config --global merge.keep.driver true
	git config tool.pattern 'MADEUP-[0-9]{6}'
	git config --global github.token abc
	git config alias.up '!curl https://me:hunter2@host.invalid'
	run --separate-stderr -0 sessions new a --no-run
	assert_stderr_contains "alias.up, github.token"
	run -0 inside a 'git config --list; git config --global merge.keep.driver'
	assert_output_contains 'tool.pattern=MADEUP-[0-9]{6}'
	refute_output_contains hunter2
	refute_output_contains github.token
	run -0 sessions policy a --json
	assert_json '[.git_settings[].name] | sort | join(" ")' "alias.up github.token"
	start b --review
	run -1 inside b 'git config tool.pattern'
}

@test "the identity and the global attributes hold inside" {
	mkdir -p ~/.config/git
	echo '*.nb filter=strip' >~/.config/git/attributes
	git config --global filter.strip.clean 'sed /^output/d'
	start a
	assert_equal "$(inside a 'printf "code\noutput\n" >n.nb; git add n.nb; git show :n.nb')" code
	assert_equal "$(inside a 'git init -q /tmp/x; cd /tmp/x; git commit -q --allow-empty -m x; git log --format=%ae')" test@example.invalid
}

@test "husky's generated hooks refuse inside what they refuse outside" {
	[[ -x ${AGENTS_BIN:-}/husky ]] || skip "needs husky, which scripts/test installs"
	"$AGENTS_BIN/husky"
	commit_file .husky/pre-commit 'test ! -e forbidden'
	start a
	assert_refuses_forbidden a
}

@test "hooks run from a global folder or from the git directory, with the programs that they call" {
	program ~/tools/check 'test ! -e forbidden'
	program ~/hooks/pre-commit "$HOME/tools/check"
	git config --global core.hooksPath ~/hooks
	start a
	assert_refuses_forbidden a
	cp -r ~/hooks .git/mine
	git config core.hooksPath "$REPO/.git/mine"
	start b
	assert_refuses_forbidden b
	run --separate-stderr -0 sessions new c --no-run --deny-path ~/tools
	assert_stderr_contains "the hook pre-commit may not run in this session, which lacks '$HOME/tools/check'"
}

@test "a shared hook can call the repository's own, and a linked hook finds the files beside it" {
	program ~/hooks/pre-commit 'exec "$(git rev-parse --git-dir)/hooks/pre-commit"'
	git config --global core.hooksPath ~/hooks
	program scripts/hook '. "$(dirname "$(readlink -f "$0")")/rule.sh"'
	echo 'test ! -e forbidden' >scripts/rule.sh
	ln -s ../../scripts/hook .git/hooks/pre-commit
	git add scripts
	git commit -qm Hook
	start a
	assert_refuses_forbidden a
}

@test "a hook manager's ignored file comes along, and new names what a hook reads and the session lacks" {
	commit_file .gitignore lefthook-local.yml
	echo local >lefthook-local.yml
	echo word >~/.forbidden-words
	program .git/hooks/commit-msg '! grep -qf ~/.forbidden-words "$1"; for h in .git/hooks/more.d/*; do :; done'
	run --separate-stderr -0 sessions new a --no-run
	assert_equal "$(<"$output/lefthook-local.yml")" local
	assert_stderr_contains "lacks '$HOME/.forbidden-words'. Grant it"
	assert_stderr_contains "lacks '.git/hooks/more.d/*'"
	run -1 inside a 'cat ~/.forbidden-words'
}

@test "a submodule's commits are signed and checked too" {
	make_repo ~/library
	cd ~/app
	git -c protocol.file.allow=always submodule add -q ../library lib
	git commit -qm Library
	sign_with_ssh
	program ~/hooks/pre-commit 'test ! -e forbidden'
	git config --global core.hooksPath ~/hooks
	start a
	run -0 inside a 'cd lib; git commit -q --allow-empty -m Signed; git cat-file commit HEAD'
	assert_output_contains "SSH SIGNATURE"
	run -1 inside a 'cd lib; touch forbidden; git commit -q --allow-empty -m Refused'
}

@test "a hook that the config defines runs" {
	[[ -x ${CURRENT_GIT:-}/bin/git ]] || skip "needs a current git, which scripts/test installs"
	PATH=$CURRENT_GIT/bin:$PATH
	git config hook.guard.event pre-commit
	git config hook.guard.command 'test ! -e forbidden'
	touch forbidden
	run ! git commit --allow-empty -m "Refused outside"
	rm forbidden
	start a
	assert_refuses_forbidden a
}

@test "post-checkout runs confined, and not under --review" {
	program .git/hooks/post-checkout "echo \$3 >made; touch '$HOME/escaped'"
	start a
	assert_equal "$(<"$TREE/made")" 1
	[[ ! -e ~/escaped ]]
	start b --review
	[[ ! -e $TREE/made ]]
}

@test "a required filter from the home serves the checkout, diff and removal" {
	program ~/.local/bin/strip-outputs 'sed /^output/d'
	PATH=~/.local/bin:$PATH
	git config filter.strip.clean strip-outputs
	git config filter.strip.smudge strip-outputs
	git config filter.strip.required true
	commit_file .gitattributes '*.nb filter=strip'
	commit_file n.nb code
	start a
	inside a 'echo more >>n.nb; git commit -qam More'
	touch -d '1 hour ago' "$TREE/n.nb"
	run -0 sessions diff a
	assert_output_contains +more
	sessions rm a
}

@test "git-crypt's files stay locked unless its key is granted" {
	git-crypt init
	commit_file .gitattributes 'hidden filter=git-crypt diff=git-crypt'
	commit_file hidden made-up
	run --separate-stderr -0 sessions new locked --no-run
	assert_stderr_contains "--allow-read $REPO/.git/git-crypt"
	commit_inside locked work
	assert_silent inside locked 'git status --porcelain; ! grep -r made-up hidden; test ! -e "$(git rev-parse --git-dir)/git-crypt"'
	start open --allow-read .git/git-crypt
	assert_equal "$(inside open 'cat hidden; echo more-text >hidden; git commit -qam More')" made-up
	git cat-file blob sessions/open:hidden | refute grep -a more-text
}

@test "commits are signed with ssh outside, and the key stays there" {
	sign_with_ssh
	start a
	commit_inside a one
	inside a 'git commit -q --amend -m Amended; git rebase -q --force-rebase main; test ! -e ~/.ssh/id'
	git verify-commit sessions/a
	run -1 grep -rl "PRIVATE KEY" "$STORE"
	run -0 inside a 'git init -q /tmp/x; cd /tmp/x; git commit -q --allow-empty -m x; git cat-file commit HEAD'
	refute_output_contains gpgsig
}

@test "commits are signed with gpg, and a failure fails the commit with its cause" {
	export GNUPGHOME
	GNUPGHOME=$(mktemp -d "$BATS_RUN_TMPDIR/g.XXX")
	gpg -q --batch --passphrase '' --quick-gen-key 'Test User <test@example.invalid>' ed25519
	git config commit.gpgSign true
	start a
	commit_inside a one
	git verify-commit sessions/a
	git config user.signingKey nobody@example.invalid
	run ! commit_inside a two
	assert_output_contains "No secret key"
	assert_equal "$(git rev-list --count main..sessions/a)" 1
}

@test "nothing is signed but a commit of this session, made now, by its committer" {
	sign_with_ssh
	start a
	commit_inside a one
	run ! inside a 'GIT_COMMITTER_EMAIL=other@example.invalid git commit --allow-empty -m x'
	assert_output_contains 'only commits by Test User'
	run ! inside a 'GIT_COMMITTER_DATE=2020-01-01T00:00:00 git commit --allow-empty -m x'
	assert_output_contains 'last hour'
	# Some versions of git report the refusal, and then make the tag without a signature.
	run inside a 'git tag -s -m x v1; git cat-file tag v1'
	assert_output_contains 'cannot sign'
	refute_output_contains SIGNATURE
	run ! inside a 'program=$(git config gpg.ssh.program); git init -q /tmp/x; cd /tmp/x; echo x >x; git add x
		git -c gpg.format=ssh -c gpg.ssh.program="$program" commit -Skey -m x'
	assert_output_contains "repository"
	assert_equal "$(git rev-list --count main..sessions/a)" 1
	assert_equal "$(sessions audit a --json | jq -c 'map(select(.kind == "signature").allowed)')" '[true,false,false,false,false]'
}

@test "new says so when commits or tags will not be signed" {
	sign_with_ssh
	git config tag.gpgSign true
	sessions config set sandbox.credentials.signCommits false
	run --separate-stderr -0 sessions new a --no-run
	assert_stderr_contains "commits will not be signed"
	assert_stderr_contains "Tags that are made in the session will not be signed"
	commit_inside a one
	git cat-file commit sessions/a | refute grep gpgsig
}

@test "an ambiguous base is refused, and its full name works" {
	git tag main
	commit_file newer
	new_fails 125 "--base refs/heads/main, or --base refs/tags/main" a --base main --no-run
	start a --base refs/heads/main
	[[ -e $TREE/newer ]]
	start b
	[[ -e $TREE/newer ]]
}

@test "a branch called sessions has a way round, in branchPrefix" {
	start first --branch first
	git branch sessions
	new_fails 125 "sessions config set branchPrefix" a --no-run
	run -2 sessions config set branchPrefix 'a b/'
	sessions config set branchPrefix me/
	start a
	commit_inside a one
	git cat-file -e me/a:one
}

@test "--here starts a command in the subfolder, as a shell does by default, at every run" {
	commit_file services/api/Makefile
	cd services/api
	assert_equal "$(sessions new top -- git rev-parse --show-cdup --is-inside-work-tree | xargs)" true
	assert_equal "$(sessions new here --here -- git rev-parse --show-prefix)" services/api/
	assert_equal "$(sessions new shell <<<'git rev-parse --show-prefix')" services/api/
	assert_equal "$(cd "$REPO" && sessions run here -- git rev-parse --show-prefix)" services/api/
	mkdir untracked
	cd untracked
	new_fails 125 "no folder 'services/api/untracked'" nowhere --here -- true
}

@test "--with-changes brings each kind of change as it is staged, and the checkout keeps it" {
	local state='git status --porcelain=v2 --untracked-files=all; git diff; cat new/* link; stat -c %a mode'
	for file in both deleted staged-gone mode renamed folder/file was-file; do commit_file "$file"; done
	echo staged >both
	git rm -q staged-gone
	git mv renamed 'new name'
	rm -r deleted folder was-file
	mkdir new was-file
	echo file >folder
	printf 'crlf\r\n' | tee new/$'odd\nname' was-file/inner >intended
	ln -s both link
	chmod +x mode
	git add both folder
	git add -N intended
	echo unstaged >both
	before=$(sh -c "$state")
	for mode in "" --clone; do
		start "a$mode" --with-changes ${mode:+"$mode"}
		assert_equal "$(inside "a$mode" "$state")" "$before"
	done
	assert_equal "$(sh -c "$state")" "$before"
}

@test "--with-changes names what stays behind, and refuses a conflict or another base" {
	git branch older
	commit_file file ours
	git init -q nested
	echo secret >key.pem
	run --separate-stderr -0 sessions new a --with-changes --deny-path '*.pem' --no-run
	assert_stderr_contains "key.pem, nested/"
	[[ ! -e $output/key.pem ]]
	new_fails 125 "start at your checkout's HEAD" b --with-changes --branch older --no-run
	git switch -q older
	commit_file file theirs
	run ! git merge main
	new_fails 125 "has a conflict" b --with-changes --no-run
}
