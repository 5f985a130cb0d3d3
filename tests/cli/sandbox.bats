#!/usr/bin/env bats
# bats file_tags=root
# shellcheck disable=SC2016 # the scripts in single quotes expand inside the sandbox
# What the sandbox blocks, each beside what it must still allow.

load helpers
load live

setup() {
	common_setup
	make_session
}

assert_blocked() {
	run inside "${@:2}"
	[[ $status -ne 0 && $status -lt 125 ]] || fail_with_output "expected to be blocked: $2"
	assert_output_contains "$1"
}

@test "the tree, the home and /tmp are writable and last; nothing else is" {
	inside 'echo a >in-tree && echo b >"$HOME/in-home" && echo c >/tmp/in-tmp'
	assert_equal "$(cat "$TREE/in-tree")" a
	run inside 'cat "$HOME/in-home" /tmp/in-tmp'
	assert_output $'b\nc'
	[[ ! -e $HOME/in-home && ! -e /tmp/in-tmp ]]

	for path in /planted /usr/planted /etc/planted /dev/planted "$TREE/../planted" "$STORE/planted"; do
		assert_blocked "cannot touch" 'touch "$1"' "$path"
		[[ ! -e $path ]]
	done
	assert_blocked "Not a directory" 'touch "$1"' "$REPO/.git/planted"
	inside 'touch "$1/planted" "$2/planted"' "$HOME" "$REPO"
	[[ ! -e $HOME/planted && ! -e $REPO/planted && -e $TREE/planted ]]
}

@test "the real home, the checkout, the database and other sessions are absent" {
	other=$(sessions new other --no-run)
	echo secret >"$HOME/token"
	echo secret >"$REPO/untracked"
	for path in "$HOME/token" "$REPO/untracked" "$STORE/sessions.db" "$other/README.md"; do
		[[ -r $path ]]
		assert_blocked "No such file" 'cat "$1"' "$path"
	done
	assert_blocked "Not a directory" 'cat "$1"' "$REPO/.git/config"
	run inside 'cat "$1"' "$TREE/README.md"
	assert_output hello
}

@test "the tree's .git file cannot be changed, unlike its other files" {
	before=$(cat "$TREE/.git")
	assert_blocked "Read-only file system" 'echo x >.git'
	assert_blocked busy 'rm .git'
	assert_blocked busy 'mv .git aside'
	assert_equal "$(cat "$TREE/.git")" "$before"
	inside 'echo x >README.md && mv README.md aside && rm aside'
}

@test "only listed variables get in, and the sandbox's own processes do not show the rest" {
	export SECRET_TOKEN=canary-value EDITOR=my-editor
	run inside 'env; cat /proc/[0-9]*/environ 2>/dev/null | tr "\0" "\n"'
	refute_output_contains canary-value
	assert_output_contains EDITOR=my-editor
	assert_output_contains SESSIONS_NAME=task

	assert_blocked "Permission denied" 'cat /proc/1/environ'
	assert_blocked "Permission denied" 'cat /proc/$PPID/mem'
	assert_blocked "Permission denied" 'readlink -v /proc/$PPID/fd/0'
	inside 'readlink /proc/$$/fd/0'
}

@test "a command has the user's ids, no capabilities, and none of the caller's descriptors" {
	run inside 'id -u; id -g; grep -E "^(Cap|NoNewPrivs|Seccomp:)" /proc/self/status | cut -f2'
	assert_output "$(printf '%s\n' "$(id -u)" "$(id -g)" 0000000000000000{,,,,} 1 2)"

	echo data >"$TEST_ROOT/input"
	run inside 'cat; ls /proc/$$/fd; readlink /proc/$$/fd/0' <"$TEST_ROOT/input" 7<"$TEST_ROOT/input"
	assert_output_contains $'data\n0\n1\n2\npipe:'
}

@test "the host's processes are out of reach, and the sandbox's own are not" {
	sleep 600 3>&- &
	assert_blocked "No such process" 'kill -0 "$1"' $!
	kill $!
	inside 'sleep 600 & kill $!'
}

@test "the host's sockets are out of reach, and loopback inside works" {
	cat >"$TREE/net.py" <<-'EOF'
		import os, socket, subprocess, sys

		def dial(port, path):
		    for family, address in ((socket.AF_INET, ("127.0.0.1", int(port))),
		                            (socket.AF_UNIX, path), (socket.AF_UNIX, "\0" + port + path[-40:])):
		        print("open" if socket.socket(family).connect_ex(address) == 0 else "closed")

		def listen(folder, *launcher):
		    tcp, named, abstract = socket.socket(), socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
		    tcp.bind(("127.0.0.1", 0))
		    port, path = str(tcp.getsockname()[1]), os.path.join(folder, "s")
		    named.bind(path)
		    abstract.bind("\0" + port + path[-40:])
		    for server in tcp, named, abstract:
		        server.listen()
		    subprocess.run([*launcher, "/usr/bin/python3", "net.py", "dial", port, path], check=True)

		globals()[sys.argv[1]](*sys.argv[2:])
	EOF
	cd "$TREE"
	run /usr/bin/python3 net.py listen "$TEST_ROOT" sessions exec task --
	assert_output $'closed\nclosed\nclosed'
	run sessions exec task -- /usr/bin/python3 net.py listen /tmp
	assert_output $'open\nopen\nopen'
	run inside 'tail -n +3 /proc/net/dev | cut -d: -f1 | grep -w lo; tail -n +2 /proc/net/route'
	assert_equal "${output// /}" lo
}

@test "a compiler works, and seccomp denies only what reaches past the namespaces" {
	cp "$BATS_TEST_DIRNAME/syscalls.c" "$TREE"
	inside 'cc -D_GNU_SOURCE -o syscalls syscalls.c'
	each='for call; do ./syscalls "$call"; done | xargs'

	run inside "$each" tiocsti tiocsti-high tioclinux keyctl bpf io_uring vsock vsock-high
	assert_output "EPERM EPERM EPERM EPERM EPERM ENOSYS EAFNOSUPPORT EAFNOSUPPORT"
	run inside "$each" winsize unix netlink ptrace
	assert_output "ENOTTY ok ok ok"
	assert_equal "$("$TREE/syscalls" tiocsti-high)" ENOTTY
}

@test "a nested user namespace works, but cannot make a read-only mount writable" {
	inside 'unshare --user true'
	# The kernel lets nobody without capabilities map uid 0, which a mount would need.
	((EUID != 0)) || return 0
	inside 'unshare -Urm mount -t tmpfs none /var/tmp'
	assert_blocked "permission denied" 'unshare -Urm mount -o remount,bind,rw /usr'
}

@test "of /etc, only what anyone may read can be read" {
	[[ -e /etc/shadow ]]
	assert_blocked /etc/shadow 'head -c0 /etc/shadow'
	assert_silent inside 'find /etc ! -type l ! -perm -o=r -readable 2>/dev/null || [ $? = 1 ]'
	inside 'cat /etc/group' | cmp - /etc/group
}

# with_own_etc SCRIPT: run it as the same user, where /etc is a small one that it may change.
with_own_etc() {
	mkdir "$TEST_ROOT/etc"
	cp -a /etc/passwd /etc/group /etc/alternatives "$TEST_ROOT/etc"
	export -f inside
	unshare --map-current-user --keep-caps --mount bash -ec \
		'mount -n --bind "$TEST_ROOT/etc" /etc; eval "$1"' bash "$1"
}

# bats test_tags=not-root
@test "a mount in the host's /etc shows inside, beside the generated files" {
	[[ $EUID -ne 0 ]] || skip "root never gets an overlay"
	echo mounted >"$TEST_ROOT/hosts"
	run with_own_etc 'echo covered >/etc/hosts
		mount -n --bind "$TEST_ROOT/hosts" /etc/hosts
		inside "cat /etc/hosts; grep -cF \"\$HOME\" /etc/passwd"'
	assert_output $'mounted\n1'
}

# bats test_tags=not-root
@test "the host's changes to /etc uncover neither its passwd nor a name that is denied" {
	[[ $EUID -ne 0 ]] || skip "root never gets an overlay"
	cat >"$TEST_ROOT/change" <<-'END'
		rm -f "$TREE/ready" "$TREE/changed" /etc/secret
		inside 'touch ready; until [ -e changed ]; do sleep 0.02; done
			grep -cF "$HOME" /etc/passwd; [ -z "$1" ] || [ ! -e "$1" ]' "$1" &
		until [[ -e $TREE/ready ]]; do kill -0 $!; sleep 0.02; done
		cp /etc/passwd /etc/new && mv /etc/new /etc/passwd
		touch /etc/secret "$TREE/changed"
		wait $!
	END
	run with_own_etc 'source "$TEST_ROOT/change" ""
		sessions allow task --deny-path /etc/secret >/dev/null 2>&1
		source "$TEST_ROOT/change" /etc/secret'
	assert_output $'1\n1'
	assert_equal "$status" 0
}

@test "the kernel's settings and the host's devices can be used but not changed" {
	assert_silent inside 'find /proc/sys /proc/sysrq-trigger /proc/irq /sys/kernel -type f -writable \
		! -perm -o=w 2>/dev/null || [ $? = 1 ]'
	# Each mode is the one that the file already has.
	assert_blocked chmod 'chmod 666 /dev/null'
	assert_blocked chmod 'chmod 444 /proc/version'
	inside 'cat /proc/sys/kernel/ostype /proc/version >/dev/null && printf x >/proc/self/comm'
}

@test "a login shell keeps PATH, and passwd names the private home" {
	run env PATH="$PATH:/odd 'one" sessions exec task -- sh -lc 'echo "$PATH"; command -v sessions'
	assert_output_contains "/run/sessions/bin:$PATH:/odd 'one:/run/sessions/gateway/bin"$'\n/run/sessions/bin/sessions'
	inside 'test "$(getent passwd "$(id -u)" | cut -d: -f6)" = "$HOME" && awk "BEGIN {}"'
}

@test "a link left where a mount goes is not followed, and nothing starts" {
	[[ $TREE == /tmp/* ]] || skip "needs the store to be below /tmp"
	inside 'touch /tmp/marker'
	private_tmp=$(dirname "$(find "$STORE" -name marker)")
	point=$private_tmp/$(cut -d/ -f3 <<<"$TREE")
	mkdir "$TEST_ROOT/elsewhere"
	rmdir "$point"
	ln -s "$TEST_ROOT/elsewhere" "$point"

	run inside 'touch started'
	assert_status 125
	assert_output_contains "a symbolic link is in the way"
	[[ ! -e $TREE/started ]]
	assert_silent ls -A "$TEST_ROOT/elsewhere"
	rm "$point"
	inside 'touch started'
}

@test "where user namespaces are refused, nothing starts and the error names the fix" {
	# The limit belongs to a namespace of the test's own.
	limited='echo "$0" >/proc/sys/user/max_user_namespaces && exec "$@"'
	run unshare -Ur sh -c "$limited" 0 sessions exec task -- touch started
	assert_status 125
	assert_output_contains "user.max_user_namespaces"
	assert_output_contains "--no-sandbox"
	[[ ! -e $TREE/started ]]

	unshare -Ur sh -c "$limited" 100 sessions exec task -- touch started
	[[ -e $TREE/started ]]
}

@test "a session made with --no-sandbox is open, and still ends all its processes" {
	sessions new open --no-run --no-sandbox
	run sessions exec open -- sh -c "cat '$REPO/README.md'; setsid $(marked_loop) &
		until grep -qzx '$TEST_ROOT/marked' /proc/\$!/cmdline; do sleep 0.05; done"
	assert_output hello
	marked_process_is_gone
}

@test "the sandbox's first process holds none of the caller's environment" {
	local keeper
	A_TOKEN=never-in-pid-1 sessions new s --detach -- sleep 60
	# Pid 1 is a fork of the keeper, and nobody may read its own environment.
	keeper=$(pgrep -f __keep-sandbox -P "$(test_processes | paste -sd ,)")
	run tr '\0' '\n' <"/proc/$keeper/environ"
	assert_output_contains ASAN_OPTIONS=
	[[ $output != *A_TOKEN* && $output != *HOME=* ]]
}
