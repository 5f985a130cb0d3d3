#!/usr/bin/env bats
# bats file_tags=root
# The home and the checkout at their own paths inside, and the user's tools.
# shellcheck disable=SC2016,SC2154 # scripts expand inside; bats' `run` sets stderr
# shellcheck disable=SC2030,SC2031 # each test sets its own variables

load helpers
load git
load lifecycle

setup() {
	common_setup
	make_repo "$HOME/code/app"
}

# program PATH [SCRIPT]
program() {
	mkdir -p "$(dirname "$1")"
	printf '#!/bin/sh\n%s\n' "${2:-echo ${1##*/}}" >"$1"
	chmod +x "$1"
}

@test "the home has the real one's path and none of its content" {
	echo secret >~/token
	start a
	assert_equal "$(inside a 'echo $HOME; echo mine >~/note; test ! -e ~/token')" "$HOME"
	assert_equal "$(<"$STORE/s/$ID/home/note")" mine
	[[ ! -e ~/note ]]
}

@test "rm -rf ~ spares the tree, the git directory and the tools, and the next start works" {
	program ~/.local/bin/tool
	PATH=~/.local/bin:$PATH
	start a
	commit_inside a work
	inside a 'echo draft >draft; touch ~/note; chmod -R u+rwx ~ 2>/dev/null || :; rm -rf ~ 2>/dev/null || :'
	assert_equal "$(inside a 'test ! -e ~/note; cat draft; git show HEAD:work; tool' | xargs)" "draft work tool"
}

@test "the checkout's path leads to the tree, where every rule holds under both names" {
	echo secret >only-in-checkout
	start a --deny-path hidden --allow-read README.md
	echo secret | tee "$TREE/.env" >"$TREE/hidden"
	start b --deny-path hidden
	echo secret | tee "$TREE/.env" >"$TREE/hidden"
	assert_equal "$(inside b "pwd; cd -P '$REPO'; pwd; mv README.md '$REPO/moved'" | uniq)" "$TREE"
	for name in .env hidden only-in-checkout; do
		run -1 inside b "cat '$REPO/$name'"
	done
	[[ -e README.md && -e $TREE/moved ]]
	run --separate-stderr -0 inside a "test ! -L '$REPO'; cat '$REPO/README.md'"
	assert_stderr_contains "does not lead to the session's tree"
}

@test "no mount point is left in the tree or the home, and none is archived" {
	mkdir -p ~/.cache/browser ~/.pyenv/bin
	program ~/.local/bin/tool
	start a --allow-read ~/.cache/browser
	inside a 'test -d ~/.cache/browser; test -d ~/.pyenv/bin; test -L ~/.local/bin/tool'
	assert_equal "$(cd "$STORE/s/$ID/home" && find . -mindepth 1)" ./.gitconfig
	assert_silent inside a 'git status --porcelain --ignored'
}

@test "toolchains stay read-only, and installers' folders are private, writable and refreshed" {
	program ~/.pyenv/bin/python
	program ~/.local/bin/old
	PATH=~/.local/bin:$PATH
	start a
	run ! inside a 'touch ~/.pyenv/bin/python'
	run ! inside a 'echo changed >~/.local/bin/old'
	inside a 'cp /bin/true ~/.local/bin/installed'
	[[ ! -e ~/.local/bin/installed ]]
	rm ~/.local/bin/old
	program ~/.local/bin/new
	assert_equal "$(inside a 'installed; new; ls ~/.local/bin' | xargs)" "new installed new"
}

@test "what stands where a mount must go is moved aside, and no link is followed" {
	start a
	mkdir "$TEST_ROOT/outside"
	inside a "ln -s '$TEST_ROOT/outside' ~/.cache"
	mkdir -p ~/.cache/browser
	echo real >~/.cache/browser/file
	sessions allow a --allow-read ~/.cache/browser
	run --separate-stderr -0 inside a 'cat ~/.cache/browser/file; test -L ~/.cache.moved-1'
	assert_output real
	assert_stderr_contains ".cache.moved-1"
	assert_silent ls -A "$TEST_ROOT/outside"
	run ! inside a 'mv ~/.cache ~/elsewhere'
}

@test "a grant of the whole home keeps the private one at its own path" {
	echo visible >~/note
	start a --allow-read ~
	assert_equal "$(inside a "echo \$HOME; cat '$HOME/note'" 2>/dev/null | xargs)" "$STORE/s/$ID/home visible"
}

@test "a sibling is found as ../lib once it is granted" {
	mkdir ../lib
	echo found >../lib/file
	start a
	run ! inside a 'cat ../lib/file'
	start b --allow-read ../lib
	assert_equal "$(inside b 'cat ../lib/file')" found
}

@test "git names files that exist on the host, in a submodule too" {
	make_repo "$HOME/code/library"
	cd ../app
	REPO=$PWD
	git -c protocol.file.allow=always submodule add -q ../library lib
	git commit -qm Library
	start a
	for dir in $(inside a "git rev-parse --absolute-git-dir; git -C '$REPO/lib' rev-parse --absolute-git-dir"); do
		[[ -e $dir/HEAD && $dir == "$STORE"/* ]]
	done
	inside a 'git mv lib moved; git commit -qm Move'
	assert_silent inside a 'git status --porcelain; git -C moved status --porcelain'
	start b
	assert_silent git -C "$TREE" status --porcelain
	git -C "$TREE" mv lib moved
	git -C "$TREE" commit -qm Move
	assert_silent inside b 'git status --porcelain; git -C moved status --porcelain'
}

@test "a program comes with its toolchain's root, or the files beside it, and no login" {
	program ~/unpacked/go/bin/fake-go 'cat "$(dirname "$0")/../src/fmt"'
	mkdir -p ~/unpacked/go/{src,pkg/tool} ~/.local/bin
	echo source >~/unpacked/go/src/fmt
	program ~/.local/share/tool/versions/1/tool 'exec "$(dirname "$(realpath "$0")")/runtime"'
	program ~/.local/share/tool/versions/1/runtime
	echo secret >~/.local/share/tool/login
	ln -s ~/.local/share/tool/versions/1/tool ~/.local/bin/
	PATH=~/unpacked/go/bin:~/.local/bin:$PATH
	start a
	assert_equal "$(inside a 'fake-go; tool; test ! -e ~/.local/share/tool/login' | xargs)" "source runtime"
}

@test "version files, mise's tools, terminal descriptions and certificates come, without secrets" {
	mkdir -p ~/.config/mise ~/.terminfo/x
	printf '[tools]\nnode = "20"\n[env]\nTOKEN = "secret"\n' >~/.config/mise/config.toml
	echo 20 >~/.nvmrc
	touch ~/.terminfo/x/xterm-mine
	echo CERTIFICATE >~/ca.pem
	echo "PRIVATE KEY" >~/both.pem
	export NODE_EXTRA_CA_CERTS=~/ca.pem SSL_CERT_FILE=~/both.pem
	start a
	run --separate-stderr -0 inside a 'cat /etc/mise/conf.d/* ~/.nvmrc ~/.terminfo/x/xterm-mine "$NODE_EXTRA_CA_CERTS"; test ! -e ~/both.pem'
	assert_output_contains 'node = "20"'
	assert_output_contains CERTIFICATE
	refute_output_contains secret
	assert_stderr_contains "holds a private key"
}

@test "there is a private runtime folder, and tools that set owners work" {
	start a
	inside a 'test "$(stat -c %a "$XDG_RUNTIME_DIR")" = 700; touch "/run/user/$(id -u)/mine"
		rsync -a /usr/share/doc/git/ /tmp/copy
		fakeroot install -o root -g root README.md /tmp/installed
		tar -cf /tmp/a.tar --owner=1000 --group=1000 README.md; tar -C /tmp -xf /tmp/a.tar'
	[[ ! -e /run/user/$EUID/mine ]]
}

@test "a 32-bit program runs, under the same filter" {
	[[ $(uname -m) == x86_64 ]] || skip "kernel: it is not x86-64"
	# It exits with the error of keyctl(KEYCTL_GET_KEYRING_ID) for a key that cannot exist.
	printf '%s\n' '.globl _start' '_start: movl $288,%eax' 'xorl %ebx,%ebx' 'xorl %ecx,%ecx' 'int $0x80' \
		'negl %eax' 'movl %eax,%ebx' 'movl $1,%eax' 'int $0x80' | as --32 -o "$TEST_ROOT/key.o"
	ld -m elf_i386 -o key "$TEST_ROOT/key.o"
	run ./key
	((status < 126)) || skip "kernel: it runs no 32-bit programs"
	[[ $status != 1 ]] || skip "kernel: it refuses keyctl outside too"
	git add key
	git commit -qm Key
	run -1 sessions new a -- ./key
}

@test "a .env that the session wrote stays readable, until the user changes it" {
	commit_file .gitignore '.env*'
	echo USERS=1 >.env
	run --separate-stderr -0 sessions new a --no-run
	assert_stderr_contains "Not copied: .env. To give new sessions such a file, name it in .worktreeinclude"
	TREE=$output
	inside a 'echo OWN=1 >.env'
	echo USERS=1 >"$TREE/.env.local"
	for _ in 1 2; do
		assert_equal "$(inside a 'cat .env; ! cat .env.local 2>/dev/null')" OWN=1
	done
	echo KEY=secret >>"$TREE/.env"
	run -1 inside a 'cat .env'
}

@test "a file of the user's does not become the session's own while it is granted" {
	start a
	echo KEY=secret >"$TREE/.env"
	sessions allow a --allow-write "$TREE/.env"
	inside a 'echo MORE=1 >>.env'
	sessions allow a --reset
	run -1 inside a 'cat .env'
}
