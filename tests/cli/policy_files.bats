#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats' `run` sets stderr
# bats file_tags=root
# shellcheck disable=SC2016,SC2088 # `$` and `~` in quotes are for the sandbox and for rules
# shellcheck disable=SC2030,SC2031 # each test sets its own PATH and TREE
# Path rules, masks, toolchains and the package cache: each block beside what stays allowed.

load helpers
load live

# expect VERDICT PATH...: all in one command. A verdict is rw, ro or none. A folder is read by listing
# something in it, and written by making a file.
expect() {
	run --separate-stderr inside '
		while [ $# -gt 0 ]; do
			got=none
			if [ -d "$2" ]; then
				[ -z "$(ls -A "$2")" ] || got=ro
				touch "$2/.new" && rm "$2/.new" && got=rw
			else
				cat "$2" >/dev/null && got=ro
				[ -e "$2" ] && (: >>"$2") && got=rw
			fi 2>/dev/null
			[ "$got" = "$1" ] || echo "$2 is $got, not $1"
			shift 2
		done' "$@"
	assert_success
	assert_output ""
}

files() {
	local path
	for path; do
		mkdir -p "$(dirname "$path")"
		echo "content of $path" >"$path"
	done
}

user_settings() {
	mkdir -p "$XDG_CONFIG_HOME/sessions"
	echo "$1" >"$XDG_CONFIG_HOME/sessions/config.json"
}

@test "denied beats read-only, which beats read-write, at any depth" {
	files ~/{data/{a,ro/b,ro/rw/c,no/d,no/rw/e,x/y/key.pem},docs/f,real/g,other}
	ln -s real ~/link
	make_session --allow-write '~/data' --allow-read '~/data/ro' --allow-write '~/data/ro/rw' \
		--deny-path '~/data/no' --allow-write '~/data/no/rw' --deny-path '~/data/**/*.pem' \
		--allow-read '~/d[o]cs' --allow-write '~/link' --allow-read '~/missing' 2>/dev/null
	user_settings '{"sandbox.fileSystem": {"readonlyPaths": ["${workspaceFolder}/vendor"],
		"deniedPaths": ["private/*"]}}'
	files "$TREE"/{vendor/lib,private/{a,b}}

	expect rw ~/data/a ro ~/data/ro/b ro ~/data/ro/rw none ~/data/no none ~/data/no/rw/e \
		none ~/data/x/y/key.pem rw ~/data/x/y ro ~/docs rw ~/link/g none ~/other \
		ro vendor none private rw README.md
	assert_stderr_contains "'~/missing' does not exist"
	assert_stderr_contains "'$HOME/data/ro/rw' stays read-only"

	inside 'cd "$1" && ! mv x z && ! mv x/y x/z && ! rm x/y/key.pem && mkdir n && mv n m' ~/data
	[[ -s ~/data/x/y/key.pem && -d ~/data/m ]]
}

@test "a rule that cannot be enforced stops the start, and names its line" {
	make_session
	mkdir "$TREE/many"
	touch "$TREE"/many/{1..1001}.key
	for rule in '${HOME}/x' '*.{a,b}' /proc/version . 'many/*.key'; do
		user_settings $'{\n"sandbox.fileSystem.deniedPaths": ["'"$rule"'"]}'
		run inside 'touch started'
		assert_status 125
		assert_output_contains "config.json: line 2"
	done
	assert_output_contains "more than 1000 paths"
	[[ ! -e $TREE/started ]]
	user_settings '{"sandbox.fileSystem.deniedPaths": ["many/*"]}'
	expect none many/1.key rw README.md
}

@test "a link that the agent makes does not lead a grant elsewhere" {
	files ~/{secret/key,work/file}
	make_session --allow-write '~/work' --allow-read '~/work/later' 2>/dev/null
	user_settings '{"sandbox.fileSystem.readwritePaths": ["out"]}'
	inside 'ln -s "$1/secret" out && ln -s "$1/secret" "$1/work/later"' ~
	expect none ~/secret/key none out/key rw ~/work/file
	assert_stderr_contains "is not granted: a symbolic link"
}

@test "untracked secrets are masked, unless they are named, and git does not notice" {
	make_repo
	commit_file .env.example
	commit_file .worktreeinclude .env.shared
	TREE=$(sessions new task --no-run)
	files "$TREE"/{.env,.env.shared,.env.named,'a [b]'/.env.local}
	user_settings '{"sandbox.fileSystem.readonlyPaths": [".env.named"]}'
	expect none .env none 'a [b]/.env.local' rw .env.example rw .env.shared ro .env.named
	assert_stderr_contains "Not masked, as .worktreeinclude asks: .env.shared."

	run --separate-stderr inside 'echo new >.env.test && git add -A && git status --short'
	assert_output $'A  .env.named\nA  .env.shared\nA  .env.test'
	# An entry in the index is no proof that git has the file.
	inside 'git update-index --add --cacheinfo "100644,$(git rev-parse :README.md),.env"'
	expect none .env rw .env.test
	user_settings '{"sandbox.fileSystem.hideSecrets": false}'
	expect rw .env rw 'a [b]/.env.local'
}

@test "masked work is unsaved, survives removal, and shows again when its rule goes" {
	make_repo
	commit_file keys/edited
	commit_file keys/same
	TREE=$(sessions new task --no-run)
	user_settings '{"sandbox.fileSystem.deniedPaths": ["keys"]}'
	files "$TREE/.env"
	run --separate-stderr inside 'git add -A && git stash -uq && git status --short'
	assert_success
	assert_output ""
	assert_stderr_contains "still in the history"
	run sessions rm task
	assert_status 3
	assert_output_contains "'.env' is not committed"

	echo changed >"$TREE/keys/edited"
	run sessions rm task
	assert_output_contains "'.env' and 1 more are not committed"
	sessions rm --force task
	sessions restore task
	assert_equal "$(cat "$TREE"/{.env,keys/edited,keys/same})" "content of $TREE/.env"$'\nchanged\nkeys/same'
	expect none keys/edited none .env
	user_settings '{"sandbox.fileSystem.hideSecrets": false}'
	run inside 'git status --short'
	assert_output $' M keys/edited\n?? .env'
}

@test "no grant makes a git directory, the store, the settings or this program writable" {
	make_repo ~/src/repo
	commit_file .sessions.json '{}'
	git init -q ~/src/other
	git init -q --bare ~/src/bare
	git init -q --separate-git-dir ~/src/apart ~/src/linked
	mkdir ~/dotfiles ~/bin
	ln -s dotfiles ~/.config
	cp "$SESSIONS_BIN" ~/bin/sessions
	PATH=~/bin:$PATH
	TREE=$(sessions new task --no-run --allow-write '~' --allow-write "$REPO/.git/hooks" --allow-write "$STORE")
	other=$(sessions new other --no-run)

	expect rw ~ rw "$REPO/README.md" ro "$REPO/.git" ro "$REPO/.git/hooks" ro "$REPO/.sessions.json" \
		rw ~/src/other ro ~/src/other/.git ro ~/src/bare ro ~/src/apart ro ~/src/linked/.git \
		none "$STORE/sessions.db" none "$other" ro "$STORE" none ~/.config/sessions rw ~/.config \
		rw README.md
	assert_stderr_contains "'$HOME' makes your home writable (flags"
	inside 'git commit -q --allow-empty -m inside && cd "$1" && ! mv src aside && ! mv src/other src/aside &&
		! rm .config && ! mv dotfiles aside && ! mv .local aside && ! rm bin/sessions && touch bin/other' ~
	assert_equal "$(git log -1 --format=%s sessions/task)" inside
}

@test "reading everything leaves out the store, and a socket unless it is named" {
	mkdir ~/run
	/usr/bin/python3 -c 'import signal, socket, sys
servers = [socket.socket(socket.AF_UNIX) for _ in "ab"]
for server, name in zip(servers, ("agent", "named")):
    server.bind(name if name == "agent" else sys.argv[1] + "/named")
    server.listen()
signal.pause()' ~/run 3>&- &
	wait_until test -S ~/run/named
	mv agent ~/run/agent
	files ~/{notes,.env,.ssh/key}
	make_session --allow-read '~' --allow-read '~/run/named'
	expect ro ~/notes none ~/.env none "$STORE/sessions.db" rw README.md
	assert_stderr_contains "is a socket"
	assert_stderr_contains "'$HOME' shows ~/.ssh (flags"
	run inside 'for name in agent named; do
		/usr/bin/python3 -c "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])" \
			"$1/$name" 2>/dev/null && echo "$name"; done' ~/run
	assert_equal "${lines[-1]}" named
	refute grep -qx agent <<<"$output"
	sessions allow task --deny-path '~/.ssh'
	run -0 sessions policy task
	refute_output_contains "shows ~/.ssh"
}

@test "a --deny-path that matches nothing is warned of, wherever it could have matched" {
	make_repo
	files ~/data/key only-here
	run --separate-stderr -0 sessions new task --no-run --deny-path '~/data/k*' \
		--deny-path only-here --deny-path '**/*.md' --deny-path secrtes
	assert_stderr_contains "--deny-path 'secrtes' matches nothing"
	assert_equal "$(grep -c 'matches nothing' <<<"$stderr")" 1
	run --separate-stderr -0 sessions allow task --deny-path '~/data/*.pem'
	assert_stderr_contains "--deny-path '~/data/*.pem' matches nothing"
}

@test "a grant of / shows the machine, but not its /tmp or its processes" {
	make_session --allow-read /
	touch "$TEST_ROOT/in-tmp"
	expect ro /var/lib none "$TEST_ROOT/in-tmp" rw /tmp rw README.md none "/proc/$$/cmdline"
}

@test "toolchains are readable without their tokens, and only named variables get in" {
	files ~/{.cargo/{bin/cargo,credentials.toml},.rustup/settings.toml,.npmrc} \
		~/.nvm/versions/node/v22/{bin/node,etc/npmrc} ~/.local/share/tool/{1.0,state} "$TEST_ROOT"/sdk/{bin,lib,etc}/x
	mkdir ~/.local/bin
	chmod +x ~/.local/share/tool/1.0
	ln -s ../share/tool/1.0 ~/.local/bin/tool
	unset NVM_DIR CARGO_HOME RUSTUP_HOME
	export PATH=$PATH:$TEST_ROOT/sdk/bin:$HOME/.local/bin:$HOME WANTED=yes UNWANTED=no
	make_session --env WANTED
	expect ro ~/.cargo/bin/cargo none ~/.cargo/credentials.toml ro ~/.rustup none ~/.npmrc \
		ro ~/.nvm/versions/node/v22/bin/node none ~/.nvm/versions/node/v22/etc/npmrc \
		ro ~/.local/bin/tool none ~/.local/share/tool/state \
		ro "$TEST_ROOT/sdk/bin/x" ro "$TEST_ROOT/sdk/lib/x" none "$TEST_ROOT/sdk/etc/x"
	run inside 'echo "$RUSTUP_HOME $NVM_DIR $WANTED $UNWANTED."'
	assert_output "$HOME/.rustup $HOME/.nvm yes ."
	user_settings '{"sandbox.fileSystem.allowDevToolAccess": false}'
	expect none ~/.cargo/bin/cargo none "$TEST_ROOT/sdk/bin/x" none /run/sessions/cache rw README.md
}

@test "one repository's sessions share a package cache, which goes with the last of them" {
	make_session
	inside 'mkdir "$PIP_CACHE_DIR" && head -c 100000 /dev/urandom >"$PIP_CACHE_DIR/wheel"'
	look=(-- sh -c 'test -s /run/sessions/cache/pip/wheel')
	sessions new second "${look[@]}"
	run sessions new review --review "${look[@]}"
	assert_status 1
	run sessions du --json
	assert_json '.package_cache_bytes >= 100000' true
	sessions rm task review
	compgen -G "$STORE/caches/*/pip/wheel"

	make_repo "$TEST_ROOT/work/elsewhere"
	run sessions new stranger "${look[@]}"
	assert_status 1
	sessions -C ../repo rm second
	refute compgen -G "$STORE/caches/*/pip"
}

@test "policy gives each rule with its layer, and shows a session without a sandbox as open" {
	files ~/docs/a
	user_settings '{"sandbox.network.allowedDomains": ["example.invalid"]}'
	make_session --allow-read '~/docs' --env TERM
	files "$TREE/.env"
	run --separate-stderr sessions policy task --json
	assert_json '.paths[] | select(.path == $ENV.TREE) | .effect' read-write
	assert_json '.paths[] | select(.path == $ENV.TREE + "/.env") | [.effect, .origin]' '["denied","default: hideSecrets"]'
	assert_json '.paths[] | select(.path == $ENV.HOME + "/docs") | [.effect, .origin[:5]]' '["read-only","flags"]'
	assert_json '.domains[0] | [.domain, .effect, .origin[:4]]' '["example.invalid","allowed","user"]'
	assert_json '[.host, .env[0].name]' "[\"$(uname -n)\",\"TERM\"]"

	run sessions policy
	assert_output_contains "config.json: line 1"
	assert_output_contains "existed at the start"
	refute_output_contains "$HOME/docs"
	sessions new open --no-run --no-sandbox
	run sessions policy open
	assert_output_contains "it has no sandbox"
	refute_output_contains read-only
}
