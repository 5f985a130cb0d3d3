#!/usr/bin/env bats
# Completion and `sessions cd`: what the program offers, and what Tab does in each real shell.
# shellcheck disable=SC2016 # the shells under test expand these, or must not
# shellcheck disable=SC2154 # bats' `run` sets stderr

load helpers
load typist

HOSTILE='x$(touch${IFS}ran)`touch${IFS}ran`;&!'\''"'

# offers WORD...: the candidates for the last word, sorted, on one line.
offers() {
	sessions __complete -- "$@" | sed 1d | cut -f1 | sort | paste -sd ' '
}

offer_kind() {
	sessions __complete -- "$@" | sed -n 1p
}

make_sessions() {
	make_repo "$HOME/my repo"
	git tag v1.0
	git branch "$HOSTILE"
	git branch ветка/один
	sessions new --no-run fix-login
	sessions new --no-run gone
	sessions rm gone
	mkdir 'sub dir' "$HOME/.ssh"
	touch 'sub dir/task file'
	echo 'Host build-box' >"$HOME/.ssh/config"
}

# completes_everything SHELL SET_UP
completes_everything() {
	make_repo "$HOME/other repo"
	sessions new --no-run far
	make_sessions
	press_keys "$@" <<-EOF
		sessions clea⇥--dry⇥ => cleanup|--dry-run
		sessions config im⇥sub⇥⇥ => config|import|sub dir/task file
		sessions config set cleanup.lan⇥tr⇥ => config|set|cleanup.landed|true
		sessions list --sort si⇥--status=nee⇥ => list|--sort|size|--status=needs_input
		sessions show fi⇥ => show|fix-login
		sessions restore ⇥ => restore|gone
		sessions new --base v⇥--branch ве⇥ => new|--base|v1.0|--branch|ветка/один
		sessions new --base x⇥--rm => new|--base|$HOSTILE|--rm
		sessions new --base=x⇥--rm => new|--base=$HOSTILE|--rm
		sessions new --base 'x⇥ --rm => new|--base|$HOSTILE|--rm
		sessions new --base "x⇥ --rm => new|--base|$HOSTILE|--rm
		sessions new --base x\\\$\\(t⇥ => new|--base|$HOSTILE
		sessions new --agent cod⇥ => new|--agent|codex
		sessions new --continue cla⇥7 => new|--continue|claude:7
		sessions new --prompt-file=RE⇥ => new|--prompt-file=README.md
		sessions exec fix-login -- mkfif⇥RE⇥ => exec|fix-login|--|mkfifo|README.md
		sessions --ho⇥bu⇥lis⇥ => --host|build-box|list
		sessions -C su⇥. new --prompt-file t⇥ => -C|sub dir/.|new|--prompt-file|task file
		sessions -C ~/other\\ repo show ⇥ => -C|$HOME/other repo|show|far
		sessions cd f⇥ => cd|fix-login
		sessions send fix-login ⇥hello => send|fix-login|hello
		sessions new --prompt 'né à --agent' --agent gem⇥ => new|--prompt|né à --agent|--agent|gemini
		sessions send fix-login < RE⇥ => send|fix-login
		sessions new --he⇥⇥ => shows: Ask nothing
	EOF
	[[ ! -e ran ]]
}

@test "Tab completes in bash, and text stays text" {
	completes_everything bash 'eval "$(sessions completion bash)"'
}

@test "Tab completes in zsh, and text stays text" {
	completes_everything zsh 'eval "$(sessions completion zsh)"'
}

@test "Tab completes in fish, and text stays text" {
	completes_everything fish 'sessions completion fish | source'
}

@test "shell-init gives each shell a cd, passes the rest on, and loads completion" {
	local shell load tree
	make_sessions
	tree=$(sessions path fix-login)
	cd /
	for shell in bash zsh fish; do
		load="eval \"\$(sessions shell-init $shell)\""
		[[ $shell != fish ]] || load="sessions shell-init fish | source"
		run "$shell" -c "$load; sessions -C '$REPO' cd fix-login && pwd"
		assert_output "$tree"
		run -1 "$shell" -c "$load; sessions cd fix-logn"
		assert_output_contains "Did you mean 'fix-login'?"
		run -2 "$shell" -c "$load; sessions cd"
		run -0 "$shell" -c "$load; sessions cd --help"
		assert_output_contains "Usage: sessions cd NAME"
		run "$shell" -c "$load; sessions -C '$REPO' exec fix-login -- printf '<%s>' '' 'a b' cd"
		assert_output "<><a b><cd>"
		press_keys "$shell" "$load" <<<'sessions cd f⇥ => cd|fix-login'
	done
}

@test "without the function, cd says how to get it" {
	run -1 sessions cd task
	assert_output_contains 'eval "$(sessions shell-init bash)"'
	assert_output_contains 'cd "$(sessions path task)"'
}

@test "completion is silent and makes no store, whatever is typed or set" {
	local line words
	make_repo
	mkdir -p "$XDG_CONFIG_HOME/sessions"
	echo '{broken' >"$XDG_CONFIG_HOME/sessions/config.json"
	for line in show approve 'new --base' 'new --agent' nonsense '-C absent show' 'config set no.key' \
		'config nonsense' 'list --nonsense=1' '--host' '-- --' 'rm --purge'; do
		read -ra words <<<"$line"
		run -0 --separate-stderr sessions __complete -- "${words[@]}" ''
		assert_equal "$stderr" ""
		run -0 --separate-stderr sessions __complete --bash -- "sessions $line \"\\" "\\" 9
		assert_equal "$stderr" ""
	done
	assert_equal "$(offers new --base '')" main
	[[ ! -e $STORE ]]
}

@test "names are those of the repository that the command would act on" {
	make_sessions
	local tree first=$REPO
	tree=$(sessions path fix-login)
	make_repo "$HOME/other"
	sessions new --no-run one
	sessions new --no-run two
	assert_equal "$(offers show '')" "one two"
	assert_silent offers show one ''
	assert_equal "$(offers rm one '')" two
	assert_equal "$(offers new --peer '')" "one two"
	assert_equal "$(offers -C / show '')" "fix-login one two"
	assert_equal "$(offers -C "$first" rm --purge '')" "fix-login gone"
	assert_equal "$(offers -C '$HOME' -C 'my repo' restore '')" gone
	assert_silent offers -C absent show ''
	assert_silent offers --host far show ''
	# What the agent did to its own git is not asked.
	sessions -C "$first" exec fix-login -- git tag inside
	assert_equal "$(offers -C "$tree" new --base '')" \
		"main sessions/fix-login v1.0 $HOSTILE ветка/один"
}

@test "options that cannot follow are left out" {
	assert_equal "$(offers logs --raw -)" "--follow --help"
	assert_equal "$(offers logs --plain -f -)" "--help"
	[[ $(offers list --status idle -) == *--status* ]]
	assert_equal "$(offers exec task '')" "--"
	assert_equal "$(offer_kind run task -- '')" program
	assert_equal "$(offer_kind run task --agent codex -- '')" files
}

@test "your own agents, and the hosts of ssh's config, are offered" {
	mkdir -p "$HOME/.ssh/conf.d"
	sessions config set agents '{"mine": {"command": ["true"]}}'
	[[ $(offers login '') == *"gemini mine opencode"* ]]
	printf '%s\r\n' 'Host a "b" *.c !d # e' ' HostName f' 'host=g' '#Host h' 'Include conf.d/* config' \
		>"$HOME/.ssh/config"
	printf 'Host i\nHost \e[2J\n' >"$HOME/.ssh/conf.d/more"
	assert_equal "$(offers --host '')" "a b g i"
}

@test "the ids of waiting requests are offered" {
	make_repo
	sessions new task --detach -- sessions request --reason docs --domain docs.example.invalid 3>&-
	sessions wait --status needs_input --timeout 30s task
	assert_equal "$(offers approve '')" "$(sessions requests --json | jq -r '.[0].id')"
	sessions reject "$(offers reject '')"
}
