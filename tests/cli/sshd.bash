# shellcheck shell=bash
# Other machines: one real sshd on loopback, run by the user who runs the tests. Each host is an
# account of that sshd's, with a home and so a store of its own.

# start_sshd [NAME[:SHELL]]...
start_sshd() {
	[[ -x /usr/sbin/sshd ]] || skip "needs openssh-server"
	SSH=$TEST_ROOT/ssh
	mkdir "$SSH"
	ssh-keygen -q -t ed25519 -N '' -f "$SSH/host"
	ssh-keygen -q -t ed25519 -N '' -f "$SSH/key"
	local account port
	for account; do
		add_account "${account%:*}" "$([[ $account == *:* ]] && command -v "${account#*:}" || echo /bin/sh)"
	done
	# sshd gives each terminal to this group. With its own /dev/pts, they belong to it already.
	echo "tty:*:1000:" >"$SSH/group"
	port=$(python3 -Ic 'import socket; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1])')
	cat >"$SSH/server" <<-END
		ListenAddress 127.0.0.1:$port
		HostKey $SSH/host
		AuthorizedKeysFile $SSH/key.pub
		PidFile $SSH/pid
		StrictModes no
		PermitUserRC no
		KexAlgorithms curve25519-sha256
		SetEnv TEST_ROOT=$TEST_ROOT GIT_CEILING_DIRECTORIES=$TEST_ROOT ASAN_OPTIONS=$ASAN_OPTIONS UBSAN_OPTIONS=$UBSAN_OPTIONS
	END
	cat >"$SSH/start" <<-END
		mount -n --bind $SSH/passwd /etc/passwd
		mount -n --bind $SSH/group /etc/group
		mount -n -t devpts -o newinstance,ptmxmode=666 devpts /dev/pts
		mount -n --bind /dev/pts/ptmx /dev/ptmx
		for installed in /usr/bin/sessions /usr/local/bin/sessions; do
			[ ! -e \$installed ] || mount -n --bind /dev/null \$installed
		done
		exec setpriv --ambient-caps -all /usr/sbin/sshd -D -f $SSH/server -E $SSH/log
	END
	cat >>"$SSH/client" <<-END
		Host down
		ProxyCommand false
		Host hung
		ProxyCommand sh -c 'cat >/dev/null; exit'
		Host *
		HostName 127.0.0.1
		Port $port
		IdentityFile $SSH/key
		IdentitiesOnly yes
		UserKnownHostsFile $SSH/known
		GlobalKnownHostsFile /dev/null
	END
	echo "[127.0.0.1]:$port $(cat "$SSH/host.pub")" >"$SSH/known"
	# ssh finds its config by the password database, not by HOME.
	printf '#!/bin/sh\nexec %s -F %s "$@"\n' "$(command -v ssh)" "$SSH/client" >"$TEST_ROOT/bin/ssh"
	chmod +x "$TEST_ROOT/bin/ssh"
	unshare --map-user 1000 --map-group 1000 --keep-caps --mount sh -e "$SSH/start" </dev/null 3>&- &
	wait_until test -s "$SSH/pid"
}

add_account() {
	local home=$TEST_ROOT/hosts/$1
	mkdir -p "$home/.local/bin"
	ln -s "$SESSIONS_BIN" "$home/.local/bin/sessions"
	cp "$HOME/.gitconfig" "$home"
	echo "$1:*:1000:1000::$home:$2" >>"$SSH/passwd"
	printf 'Host %s\nUser %s\n' "$1" "$1" >>"$SSH/client"
}

# at HOST COMMAND...: as if logged in there, in its home, but without the cost of a connection.
at() {
	local home=$TEST_ROOT/hosts/$1
	(unset "${!XDG_@}" && cd "$home" && HOME=$home "${@:2}")
}

# impostor HOST SCRIPT: what that host runs in the place of `sessions`.
impostor() {
	local program=$TEST_ROOT/hosts/$1/.local/bin/sessions
	rm "$program"
	printf '#!/bin/bash\n%s\n' "$2" >"$program"
	chmod +x "$program"
}

# give_session HOST NAME [OPTION...]: in that host's clone of $REPO, ~/app.
give_session() {
	[[ -d $TEST_ROOT/hosts/$1/app ]] || git clone -q "$REPO" "$TEST_ROOT/hosts/$1/app"
	at "$1" sessions -C app new "${@:2}" --no-run >/dev/null 2>&1
}

# work_at HOST NAME SCRIPT
work_at() {
	at "$1" sessions exec "$2" -- sh -ec "$3" </dev/null
}
