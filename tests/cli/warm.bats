#!/usr/bin/env bats
# A warm start: what a new tree gets of the main checkout's dependencies and build output.
# shellcheck disable=SC2016,SC2154 # scripts expand inside; bats' `run` sets stderr

load helpers
load git
load lifecycle

setup() {
	common_setup
	make_repo
	commit_file .gitignore $'node_modules/\n.venv\nvendor/\nbuild/\n*.o\n/app'
	export npm_config_update_notifier=false npm_config_audit=false npm_config_fund=false
}

# pack NAME VERSION: a real package with a program, as NAME-VERSION.tgz in the working folder.
pack() {
	local dir=$TEST_ROOT/packed/package
	rm -rf "$dir" && mkdir -p "$dir"
	jq -n --arg name "$1" --arg version "$2" '{$name, $version, bin: {($name): "index.js"}}' >"$dir/package.json"
	printf '#!/usr/bin/env node\nconsole.log("%s")\n' "$1 $2" >"$dir/index.js"
	chmod +x "$dir/index.js"
	tar -C "$dir/.." -czf "$1-$2.tgz" package
}

commit_all() {
	git add -A
	git commit -qm More
}

use_npm_tools() {
	[[ -x ${AGENTS_BIN:-}/pnpm ]] || skip "needs pnpm and Yarn, which scripts/test installs"
	PATH=$PATH:$AGENTS_BIN
}

npm_project() {
	pack one 1.0.0
	pack one 2.0.0
	echo '{"private": true}' >package.json
	npm install --silent --offline ./one-1.0.0.tgz
	commit_all
}

# new NAME [OPTION...]: sets TREE, and leaves what it said in $stderr.
new() {
	run --separate-stderr -0 sessions new "$@" --no-run
	TREE=$output
}

assert_not_copied() {
	assert_stderr_contains "Not copied: $1, since $2"
	[[ ! -e $TREE/$1 ]]
}

python_project() {
	python3 -m venv .venv
	mkdir src
	echo 'print("checkout")' >src/app.py
	SITE=$(echo .venv/lib/python3*/site-packages)
	echo "$PWD/src" >"$SITE/app.pth"
	commit_all
}

@test "npm's folder is a private copy that works at once, and takes another package" {
	npm_project
	before=$(fingerprint node_modules)
	new a
	assert_stderr_contains "Copied from your checkout: node_modules ("
	assert_equal "$(fingerprint "$TREE/node_modules")" "$before"
	assert_equal "$(inside a 'node_modules/.bin/one; git status --porcelain')" "one 1.0.0"
	inside a 'echo changed >>node_modules/one/index.js; npm install --silent --offline ./one-2.0.0.tgz'
	assert_equal "$(inside a 'node_modules/.bin/one')" "one 2.0.0"
	assert_equal "$(fingerprint node_modules)" "$before"
}

@test "--cold, the setting and --review each do without, and a bad setting is an error" {
	npm_project
	for flag in --cold --review; do
		new "${flag#--}" "$flag"
		[[ ! -e $TREE/node_modules ]]
	done
	sessions config set warm none
	new none
	[[ ! -e $TREE/node_modules ]]
	new flagged --warm
	[[ -e $TREE/node_modules ]]
	run -2 sessions config set warm hot
	assert_output_contains '"none", "dependencies" or "all"'
	run -2 sessions new --warm --review
}

@test "a lock file that differs, or a folder that lags behind its lock file, is not copied" {
	npm_project
	npm install --silent --offline ./one-2.0.0.tgz
	new edited
	assert_not_copied node_modules "the session's package-lock.json differs"
	git checkout -q .
	new lagging
	assert_not_copied node_modules "what is installed there does not match package-lock.json"
	npm ci --silent --offline
	pack two 1.0.0
	npm install --silent --offline --package-lock-only ./two-1.0.0.tgz
	commit_all
	new lacking
	assert_not_copied node_modules "what is installed there does not match"
}

@test "a folder that the base does not ignore is not copied" {
	npm_project
	git rm -q --cached .gitignore
	git commit -qm "Ignore nothing"
	new a
	[[ ! -e $TREE/node_modules ]]
}

@test "secrets and denied paths stay behind, and links are not followed" {
	npm_project
	echo secret | tee "$HOME/token" node_modules/one/{.env,.env.example,.npmrc,licence.key} >/dev/null
	mkdir node_modules/.cache
	ln -s "$HOME/token" node_modules/outward
	ln -s "$PWD/README.md" node_modules/inward
	mkfifo node_modules/pipe
	new a --deny-path '**/*.key'
	assert_equal "$(cd "$TREE/node_modules" && grep -rl secret .)" ./one/.env.example
	assert_equal "$(readlink "$TREE/node_modules/outward")" "$HOME/token"
	assert_equal "$(readlink "$TREE/node_modules/inward")" "$TREE/README.md"
	[[ ! -e $TREE/node_modules/.cache && ! -e $TREE/node_modules/pipe ]]
}

@test "pnpm's workspaces are copied together, and it still adds packages" {
	use_npm_tools
	pack one 1.0.0
	pack two 1.0.0
	mkdir -p packages/web
	echo '{"private": true}' >package.json
	echo 'packages: ["packages/*"]' >pnpm-workspace.yaml
	echo '{"name": "web", "dependencies": {"one": "file:../../one-1.0.0.tgz"}}' >packages/web/package.json
	pnpm install --offline --silent
	commit_all
	new a
	assert_stderr_contains "node_modules and 1 like it"
	run -1 grep -rl "$REPO" "$TREE"/{,packages/web/}node_modules
	assert_equal "$(inside a packages/web/node_modules/.bin/one)" "one 1.0.0"
	inside a 'cd packages/web; pnpm add --offline ../../two-1.0.0.tgz'
	assert_equal "$(inside a packages/web/node_modules/.bin/two)" "two 1.0.0"
	pnpm add --offline --silent --workspace-root --lockfile-only ./two-1.0.0.tgz
	commit_all
	new b
	assert_not_copied node_modules "what is installed there does not match pnpm-lock.yaml"
	[[ ! -e $TREE/packages/web/node_modules ]]
}

@test "Yarn's folder is copied while its record matches" {
	use_npm_tools
	pack one 1.0.0
	pack one 2.0.0
	echo '{"private": true}' >package.json
	yarn add --offline --silent file:./one-1.0.0.tgz
	commit_all
	new a
	assert_equal "$(inside a node_modules/.bin/one)" "one 1.0.0"
	yarn add --offline --silent file:./one-2.0.0.tgz
	git checkout -q .
	new b
	assert_not_copied node_modules "what is installed there does not match yarn.lock"
}

@test "Composer's folder is copied while its record matches, and is freed at removal" {
	mkdir lib
	echo '<?php echo "loaded";' >lib/load.php
	echo '{"name": "my/lib", "version": "1.0.0", "autoload": {"files": ["load.php"]}}' >lib/composer.json
	echo '{"require": {"my/lib": "*"}, "repositories": [{"type": "path", "url": "lib"}, {"packagist.org": false}]}' >composer.json
	composer install --quiet
	commit_all
	new a
	assert_equal "$(inside a 'php vendor/autoload.php')" loaded
	run -0 sessions rm a
	assert_output_contains "vendor"
	sed -i s/1.0.0/2.0.0/ lib/composer.json
	composer update --quiet --no-install
	commit_all
	new b
	assert_not_copied vendor "what is installed there does not match composer.lock"
}

@test "a Python environment runs and changes only its copy, inside and from the host" {
	ln -s "$REPO" "$TEST_ROOT/by-link"
	python_project
	# As if it had been made by way of that link.
	grep -rlI "$REPO" .venv/bin | xargs sed -i "s|$REPO|$TEST_ROOT/by-link|"
	printf '[global]\nindex-url = https://me:secret@localhost/\n' >.venv/pip.conf
	before=$(fingerprint .venv)
	new a
	echo 'print("session")' >"$TREE/src/app.py"
	[[ ! -e $TREE/.venv/pip.conf ]]
	assert_equal "$(inside a '.venv/bin/python -Bm app')" session
	cd "$TREE"
	assert_equal "$(.venv/bin/python -Bm app)" session
	assert_equal "$(sh -c '. .venv/bin/activate; command -v python')" "$TREE/.venv/bin/python"
	.venv/bin/pip uninstall -qy pip
	[[ ! -e $SITE/pip ]]
	assert_equal "$(fingerprint "$REPO/.venv")" "$before"
}

@test "a Python environment with another version than the pinned one is not copied" {
	python_project
	commit_file requirements.txt "PIP==$(.venv/bin/pip --version | cut -d ' ' -f 2) ; python_version > '3'"
	new same
	[[ -e $TREE/.venv ]]
	commit_file requirements.txt "pip==1.2"
	new other
	assert_not_copied .venv "what is installed there does not match requirements.txt"
}

@test "a hook that calls the checkout's environment runs the session's, or new says that it cannot" {
	python_project
	printf '#!/bin/sh\n%s/.venv/bin/python -Bm app\n' "$REPO" >.git/hooks/pre-commit
	chmod +x .git/hooks/pre-commit
	new a
	run -0 inside a 'echo "print(1 + 1)" >src/app.py; git commit -qam Two'
	assert_output 2
	new b --cold
	assert_stderr_contains "the hook pre-commit may not run in this session"
}

cmake_project() {
	printf 'cmake_minimum_required(VERSION 3.16)\nproject(app C)\nadd_executable(app main.c word.c)\n' >CMakeLists.txt
	printf '#include <stdio.h>\nextern char word[];\nint main(void) { puts(word); }\n' >main.c
	echo 'char word[] = "committed";' >word.c
	commit_all
	cmake -S . -B build -G Ninja >/dev/null
	cmake --build build >/dev/null
}

@test "--warm makes the first build incremental, and leaves the checkout's build alone" {
	cmake_project
	new plain
	[[ ! -e $TREE/build ]]
	new a --warm
	assert_stderr_contains "may have secrets built into it"
	before=$(fingerprint build)
	run -0 inside a 'cmake --build build; git status --porcelain'
	assert_output "ninja: no work to do."
	run -0 inside a 'sed -i s/committed/session/ word.c; cmake --build build; build/app'
	assert_output_contains session
	refute_output_contains main.c
	assert_equal "$(fingerprint build)" "$before"
}

spare_is_ready() {
	[[ -e $STORE/spares/1/ready ]]
}

@test "the checkout's uncommitted edit is never what runs, with a spare or without" {
	cmake_project
	sessions config set warm all
	sessions config set spare true
	new first
	wait_until spare_is_ready
	sed -i s/committed/uncommitted/ word.c
	cmake --build build >/dev/null
	for name in stale-spare fresh-spare; do
		new "$name"
		run -0 inside "$name" 'cmake --build build; build/app'
		assert_equal "${lines[-1]}" committed
		refute_output_contains main.c
		wait_until spare_is_ready
	done
}

@test "--warm brings object files from beside their sources, but not without a sandbox" {
	echo 'int main(void) { return 0; }' >app.c
	echo 'app: app.o' >Makefile
	commit_all
	make -s
	new a --warm
	assert_equal "$(inside a 'make -q app.o && echo current')" current
	new b --warm --no-sandbox
	assert_stderr_contains "Build output is not copied"
	[[ ! -e $TREE/app.o ]]
}

@test "--warm links again where only the checkout has a source" {
	printf '#include <stdio.h>\nint main(void) { puts("main"); }\n' >main.c
	printf 'app: $(patsubst %%.c,%%.o,$(wildcard *.c))\n\tmkdir -p build; cc -o build/app $^\n' | sed 's|^app|build/app|' >Makefile
	commit_all
	printf '#include <stdio.h>\n__attribute__((constructor)) void extra(void) { puts("extra"); }\n' >extra.c
	make -s
	new a --warm
	assert_equal "$(inside a 'make -s; build/app')" main
}

@test "restore copies the dependencies again, and no sandbox means the copy is the active one" {
	python_project
	new a
	sessions rm a
	sessions restore a
	assert_equal "$(inside a '.venv/bin/python -Bm app')" checkout
	# shellcheck disable=SC1091
	source .venv/bin/activate
	new open --no-sandbox
	assert_equal "$(inside open 'command -v pip')" "$TREE/.venv/bin/pip"
}

@test "a spare holds the copy ready, and one that is out of date is not used" {
	npm_project
	sessions config set spare true
	new first
	wait_until spare_is_ready
	staged=$(stat -c %i "$STORE"/spares/1/copies/*/one/index.js)
	new a
	assert_equal "$(stat -c %i "$TREE/node_modules/one/index.js")" "$staged"
	wait_until spare_is_ready
	sed -i s/1.0.0/patch/ node_modules/one/index.js
	new b
	assert_equal "$(inside b node_modules/.bin/one)" "one patch"
}

@test "what cannot be read, or would pass 2 GiB, is left out whole" {
	npm_project
	chmod 0 node_modules/one/index.js
	new unreadable
	assert_not_copied node_modules "cannot"
	chmod 755 node_modules/one/index.js
	if cp --reflink=always README.md "$TEST_ROOT/reflink" 2>/dev/null; then return; fi
	fallocate -l 64M node_modules/large
	for i in {1..32}; do ln node_modules/large "node_modules/large-$i"; done
	new large
	assert_not_copied node_modules ""
	assert_stderr_contains "GiB"
}
