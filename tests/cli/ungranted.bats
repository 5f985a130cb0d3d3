#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2088,SC2154 # scripts and rules expand later; bats' `run` sets stderr
# shellcheck disable=SC2030,SC2031 # each test sets its own PATH
# Nothing gets into a session, or from one to another, that nobody granted.

load helpers
load live

setup() {
	common_setup
	make_repo
	unset CARGO_HOME
}

files() {
	local path
	for path; do
		mkdir -p "$(dirname "$path")"
		echo canary >"$path"
	done
}

programs() {
	files "$@"
	chmod +x "$@"
}

# Prints those of its arguments that can be read, with ~ for the home.
READABLE='for path; do if grep -qs canary "$path"; then echo "$path"; fi; done | sed "s|^$HOME|~|" | xargs'

# readable SESSION PATH...
readable() {
	sessions exec "$1" -- sh -c "$READABLE" sh "${@:2}"
}

@test "new names what .worktreeinclude copies, every secret among it, and copies no denied path" {
	commit_file .gitignore $'.env\ndata\n*.key'
	commit_file .worktreeinclude '*'
	files data/{10..29} z/.env id.key
	run --separate-stderr -0 sessions new task --no-run --deny-path "$REPO/id.key"
	assert_stderr_contains "Copied for the agent to read, as .worktreeinclude asks: 20 files in data/, z/.env."
	assert_stderr_contains "Not copied, though .worktreeinclude names it: id.key. It is a denied path."
	[[ ! -e $output/id.key ]]
	run --separate-stderr -0 readable task z/.env data/29
	assert_output "z/.env data/29"
	[[ $stderr != *"Not masked"* ]]
}

@test "the organisation's hideSecrets beats .worktreeinclude and a grant" {
	local floor='{"sandbox.fileSystem.hideSecrets": true}' paths=(.env local.db ~/other/.env)
	commit_file .gitignore $'.env\n*.db'
	commit_file .worktreeinclude '*'
	files "${paths[@]}"
	sessions new before --no-run --allow-read '~/other/.env'
	assert_equal "$(readable before "${paths[@]}")" ".env local.db ~/other/.env"
	run --separate-stderr -0 with_floor "$floor" sessions exec before -- sh -c "$READABLE" sh "${paths[@]}"
	assert_output local.db
	assert_stderr_contains "other/.env' stays masked (organisation"

	run --separate-stderr -0 with_floor "$floor" sessions new after --no-run
	assert_stderr_contains "names it: .env. It is a denied path, or your organisation's policy"
	[[ ! -e $output/.env && -e $output/local.db ]]
}

@test "PATH shows programs and installations, but no project and no secret" {
	programs ~/{billing/bin,mono/tools/bin,dotfiles,src,sdk/bin,mono/.venv/bin}/tool
	git init -q ~/mono
	git init -q ~/dotfiles
	git init -q ~/src/app
	local shown=(~/{billing/bin,mono/tools/bin,dotfiles,src,sdk/bin}/tool ~/sdk/lib/{x,.env.example} ~/mono/.venv/lib/x)
	local hidden=(~/billing/{Gemfile,lib/x} ~/mono/tools/lib/x ~/dotfiles/{notes,work/x} ~/src/app/x
		~/sdk/{bin/.env.local,lib/a/.env,lib/a/.npmrc} ~/.pyenv/.env.local)
	files "${shown[@]}" "${hidden[@]}" ~/mono/.venv/pyvenv.cfg
	PATH=$PATH$(printf ':%s' ~/{billing/bin,mono/tools/bin,dotfiles,src,sdk/bin,mono/.venv/bin})
	unset PYENV_ROOT
	sessions new task --no-run
	assert_equal "$(readable task "${shown[@]}" "${hidden[@]}")" "${shown[*]/#$HOME/\~}"
	sessions allow task --allow-read '~/billing'
	assert_equal "$(readable task ~/billing/lib/x)" '~/billing/lib/x'
}

@test "a version manager that is a clone outside the home is found by its shims" {
	local root=$TEST_ROOT/elsewhere/.pyenv
	mkdir -p "$root"/{.git,shims,libexec}
	printf '#!/bin/sh\nexec %s/libexec/real\n' "$root" >"$root/shims/tool"
	printf '#!/bin/sh\necho works\n' >"$root/libexec/real"
	chmod +x "$root/shims/tool" "$root/libexec/real"
	PATH=$root/shims:$PATH run -0 sessions new task -- tool
	assert_output_contains works
}

@test "a review gets known toolchains, and nothing else that is on PATH" {
	local paths=(~/{.pyenv/bin/pyenv,unpacked/bin/go,unpacked/pkg/tool/x,sdk/bin/x,sdk/lib/x,billing/run})
	programs "${paths[@]}"
	mkdir -p ~/.local/bin
	ln -s ~/billing/run ~/.local/bin/run
	PATH=$PATH:~/unpacked/bin:~/sdk/bin:~/.local/bin
	unset PYENV_ROOT
	sessions new task --no-run
	sessions new review --no-run --review
	assert_equal "$(readable task "${paths[@]}")" "${paths[*]/#$HOME/\~}"
	assert_equal "$(readable review "${paths[@]}")" '~/.pyenv/bin/pyenv ~/unpacked/bin/go ~/unpacked/pkg/tool/x'
}

@test "sessions share downloads, but no login, setting, program or build output" {
	local places='set -- "${CARGO_HOME:-$HOME/.cargo}"/credentials.toml "${GRADLE_USER_HOME:-$HOME/.gradle}"/init.d/a \
		"${PNPM_HOME:-$HOME/pnpm}"/tool "${GOCACHE:-$HOME/go}"/a "${DENO_DIR:-$HOME/deno}"/a \
		~/.cargo/registry/cache/a.crate "$PIP_CACHE_DIR"/wheel;'
	commit_file Cargo.toml
	sessions new first -- sh -ec "$places"'for path; do mkdir -p "${path%/*}"; echo canary >"$path"; done'
	run --separate-stderr -0 sessions new second -- sh -c "$places$READABLE"
	assert_output '~/.cargo/registry/cache/a.crate /run/sessions/cache/pip/wheel'
	run --separate-stderr -0 sessions exec first -- sh -c "$places$READABLE"
	assert_equal "$(wc -w <<<"$output")" 7
}

@test "an offline session cannot write to the shared cache" {
	commit_file Cargo.toml
	sessions new task -- sh -ec 'touch /run/sessions/cache/online ~/.cargo/registry/online'
	sessions allow task --offline
	inside '! touch /run/sessions/cache/offline && mkdir -p ~/.cargo/registry && touch ~/.cargo/registry/offline'
	assert_equal "$(find "$STORE/caches" -name '*line' -printf '%f\n' | xargs)" "online online"
}

@test "a Cargo home that an earlier release shared is set aside, with a note" {
	sessions new task -- true
	local caches=("$STORE"/caches/*)
	files "${caches[0]}"/{cargo/credentials.toml,pip/wheel}
	run --separate-stderr -0 readable task /run/sessions/cache/{cargo/credentials.toml,pip/wheel}
	assert_output /run/sessions/cache/pip/wheel
	[[ $stderr =~ It\ is\ now\ in\ \'([^\']*)\' ]]
	assert_equal "$(<"${BASH_REMATCH[1]}/credentials.toml")" canary
}

@test "every restriction of the organisation refuses --outside, and an empty policy does not" {
	local rule ask=(sessions exec task -- sessions request --reason r --outside -- touch "$HOME/ran")
	sessions new task --no-run
	for rule in '"enabled": true' '"fileSystem.deniedPaths": ["~/hr"]' '"fileSystem.readonlyPaths": ["/usr"]' \
		'"network.allowNetwork": false' '"network.allowedDomains": ["a.test"]' \
		'"network.deniedDomains": ["a.test"]' '"credentials.authenticateGit": false' '"limits.disk": "1G"'; do
		run with_floor "{\"sandbox\": {$rule}}" timeout 20 "${ask[@]}"
		assert_output_contains "would escape your organisation's policy"
	done
	[[ ! -e ~/ran ]]
	with_floor '{"sandbox.network.allowNetwork": true}' "${ask[@]}" 3>&- &
	local asker=$!
	wait_until status_is needs_input
	sessions approve "$(sessions requests --json | jq -r '.. | .id? // empty | strings')"
	assert_job_status 0 "$asker"
	[[ -e ~/ran ]]
}

@test "making and purging a clone keeps a live direct session's config masked" {
	git remote add origin https://user:canary@example.invalid/repo.git
	cp .git/config "$TEST_ROOT/config"
	sessions new task --direct --no-run
	start_job exec holder 'echo ready; exec sleep 300'
	grep -q "seems to hold a secret" "$TEST_ROOT/holder"
	sessions new other --clone --no-run
	git config remote.sandbox-other.url
	assert_equal "$(inside 'git config remote.origin.url')" https://example.invalid/repo.git
	sessions rm --purge --yes other
	assert_equal "$(inside 'git config remote.origin.url')" https://example.invalid/repo.git
	cmp .git/config "$TEST_ROOT/config"
	[[ ! -e .git/config.lock ]]
}

@test "no number of .env files stops a start, and the session can delete its own" {
	TREE=$(sessions new task --no-run)
	inside 'mkdir own; cd own; seq -f .env.%g 1001 | xargs touch'
	inside 'rm -r own'
	mkdir "$TREE"/{some,many}
	files "$TREE"/{some,many}/{.env,code}
	touch "$TREE"/some/.env.{1..1001} "$TREE"/many/.env.{1..2001}
	run --separate-stderr -0 readable task {some,many}/{.env,code}
	assert_output some/code
	assert_stderr_contains "many' holds 2002 .env files"
	[[ -e $TREE/many/code && ! -e $TREE/own ]]
}
