#!/usr/bin/env bats
# The .deb that SESSIONS_DEB names, and the `cmake --install` below the prefix SESSIONS_PREFIX.

load helpers
load forge
load typist

setup() {
	common_setup
	[[ -f ${SESSIONS_DEB:-} ]] || skip "no .deb: scripts/test makes it, on Debian or Ubuntu"
	ROOT=$TEST_ROOT/root
	dpkg-deb --raw-extract "$SESSIONS_DEB" "$ROOT"
}

# lives_a_life PROGRAM: from a sandboxed commit, through its merge, to cleanup and back.
lives_a_life() {
	local tree
	ln -sf "$1" "$TEST_ROOT/bin/sessions"
	make_repo
	start_github
	sessions new task -- sh -c "echo done >task.txt && git add . && git commit -qm Task"
	tree=$(sessions path task)
	run ! sessions exec task -- touch "$TEST_ROOT/bin/escaped"
	[[ ! -e $TEST_ROOT/bin/escaped ]]
	git push -q origin sessions/task
	forge_squash 1 sessions/task "$(git rev-parse sessions/task)"
	run --separate-stderr sessions cleanup --json
	assert_json '.sessions[0] | [.action, .reason]' '["removed","merged"]'
	[[ ! -e $tree ]]
	sessions restore task
	assert_equal "$(cat "$tree/task.txt")" "done"
}

# maintain SCRIPT ACTION PARSER_STATUS: as dpkg would, with an AppArmor parser that says this.
maintain() {
	printf '#!/bin/sh\nexit %d\n' "$3" >"$TEST_ROOT/bin/apparmor_parser"
	chmod +x "$TEST_ROOT/bin/apparmor_parser"
	DPKG_ROOT=$ROOT "$ROOT/DEBIAN/$1" "$2"
}

@test "the program in the .deb does its main job" {
	lives_a_life "$ROOT/usr/bin/sessions"
}

@test "the .deb has each file where it is looked for, and all are root's" {
	local share=$ROOT/usr/share zsh_folder
	gzip -dc "$share/man/man1/sessions.1.gz" |
		cmp - <(sessions __manual "$BATS_TEST_DIRNAME/../../docs/sessions.1.in")
	cmp "$share/bash-completion/completions/sessions" <(sessions completion bash)
	cmp "$share/fish/vendor_completions.d/sessions.fish" <(sessions completion fish)
	zsh_folder=$(cd "$ROOT" && dirname usr/share/zsh/*/_sessions)
	cmp "$ROOT/$zsh_folder/_sessions" <(sessions completion zsh)
	# shellcheck disable=SC2016 # zsh expands it
	zsh -fc 'print -l $fpath' | grep -qx "/$zsh_folder"
	[[ -s $share/doc/sessions/copyright && -s $share/doc/sessions/docs/install.md ]]
	grep -qF 'profile sessions "/usr/bin/sessions"' "$share/sessions/apparmor/sessions"
	run dpkg-deb --contents "$SESSIONS_DEB"
	refute grep -vE '^[-d]rw[-x]r-[-x]r-[-x] root/root .* \./usr/' <<<"$output"
	refute_output_contains /usr/local
}

@test "the .deb depends on git, and on every library that is linked or loaded on demand" {
	local depends names name owner
	depends=$(dpkg-deb --field "$SESSIONS_DEB" Depends)
	[[ $depends == *"git (>= "* ]]
	names=$(grep -aoE 'lib[a-z0-9_-]+\.so(\.[0-9]+)+' "$ROOT/usr/bin/sessions" | sort -u)
	[[ $names == *libcurl*libgit2*libnettle*libsqlite3* ]]
	for name in $names; do
		owner=$(grep -l "/$name\$" /var/lib/dpkg/info/lib*:"$(dpkg --print-architecture)".list)
		owner=$(basename "${owner%%:*}")
		[[ ", $depends" == *", $owner (>= "* ]] || fail "no $owner, for $name, in: $depends"
	done
}

@test "the AppArmor profile is put to use only where it can be read, and yours is kept" {
	local active=$ROOT/etc/apparmor.d/sessions
	maintain postinst configure 1
	[[ ! -e $ROOT/etc ]]
	maintain prerm remove 1
	maintain postinst configure 0
	cmp "$active" "$ROOT/usr/share/sessions/apparmor/sessions"
	maintain prerm remove 0
	[[ ! -e $active ]]
	echo mine >"$active"
	maintain postinst configure 0
	maintain prerm remove 0
	assert_equal "$(cat "$active")" mine
}

@test "an installation below another prefix names its own program, and each shell finds its script" {
	local share=$SESSIONS_PREFIX/share
	grep -qF "profile sessions \"$SESSIONS_PREFIX/bin/sessions\"" "$share/sessions/apparmor/sessions"
	[[ -s $share/man/man1/sessions.1 && -s $share/doc/sessions/LICENSE ]]
	ln -sf "$SESSIONS_PREFIX/bin/sessions" "$TEST_ROOT/bin/sessions"
	export XDG_DATA_DIRS=$share
	press_keys bash '. /usr/share/bash-completion/bash_completion' <<-'EOF'
		sessions clea⇥ => cleanup
		sessions exec a -- mkfif⇥--mo⇥ => exec|a|--|mkfifo|--mode=
	EOF
	press_keys zsh "fpath+=($share/zsh/site-functions); autoload compinit; compinit -D" \
		<<<'sessions clea⇥ => cleanup'
	press_keys fish true <<<'sessions clea⇥ => cleanup'
}
