#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats' `run` sets stderr
# The settings file, as the program reads it.

load helpers

setup() {
	common_setup
	make_repo
	git branch older
	commit_file newer.txt
	SETTINGS=$XDG_CONFIG_HOME/sessions/config.json
	mkdir -p "${SETTINGS%/*}"
}

# assert_starts_from REF NAME [OPTION...]
assert_starts_from() {
	local tree
	tree=$(sessions new --no-run "${@:2}")
	assert_equal "$(git -C "$tree" rev-parse HEAD)" "$(git rev-parse "$1")"
}

# assert_refused TEXT...: `new` fails with each TEXT in its error, and leaves nothing behind.
assert_refused() {
	local text
	run sessions new task --no-run
	refute assert_success 2>/dev/null
	for text in "$SETTINGS" "$@"; do
		assert_output_contains "$text"
	done
	assert_silent git branch --list 'sessions/*'
}

@test "a missing, empty or comment-only file gives the defaults" {
	assert_starts_from main missing
	: >"$SETTINGS"
	assert_starts_from main empty
	echo '// nothing yet' >"$SETTINGS"
	assert_starts_from main comment
}

@test "base is the default for --base, and the flag wins" {
	echo '{"base": "older"}' >"$SETTINGS"
	assert_starts_from older one
	assert_starts_from main two --base main
}

@test "a file saved on Windows means the same" {
	local text=$'\xef\xbb\xbf{\r\n\t// café\r\n\t"base": "older", /* for now */\r\n}\r\n'
	printf %s "$text" >"$SETTINGS"
	assert_starts_from older utf8
	printf %s "$text" | iconv -f UTF-8 -t UTF-16LE >"$SETTINGS"
	assert_starts_from older utf16
}

@test "UTF-16 without a byte-order mark, and UTF-32, are refused by name" {
	local encoding
	for encoding in UTF-16LE UTF-16BE UTF-32; do
		echo '{"base": "older"}' | iconv -t "$encoding" >"$SETTINGS"
		run sessions config get base
		assert_status 1
		assert_output_contains "UTF-16 without a byte-order mark: save the file as UTF-8"
	done
}

@test "without XDG_CONFIG_HOME the file is in ~/.config" {
	echo '{"base": "older"}' >"$HOME/.config/sessions/config.json"
	unset XDG_CONFIG_HOME
	assert_starts_from older one
}

@test "the example in the manual is valid" {
	# shellcheck disable=SC2016 # a Markdown fence
	sed -n '/^```jsonc$/,/^```$/{//!p}' "$BATS_TEST_DIRNAME/../../docs/settings.md" >"$SETTINGS"
	git update-ref refs/remotes/origin/main older
	assert_starts_from older one
}

@test "an unknown key is an error with its line and the nearest key" {
	printf '{\n"cleanup": {\n"minidle": "1h"}}' >"$SETTINGS"
	assert_refused "line 3" "Did you mean 'cleanup.minIdle'?"
}

@test "a repeated key is an error with both lines" {
	printf '{"cleanup.minIdle": "1h",\n"cleanup": {"minIdle": "2h"}}' >"$SETTINGS"
	assert_refused "line 2" "already set on line 1"
}

@test "a syntax error is an error with its line" {
	printf '{"base": "older"\n"forges": {}}' >"$SETTINGS"
	assert_refused "line 2: expected ',' or '}'"
}

@test "a file past the size limit is refused, and one at the limit is read" {
	printf '%262145s' '{"base": "older"}' >"$SETTINGS"
	assert_refused 262144
	printf '%262144s' '{"base": "older"}' >"$SETTINGS"
	assert_starts_from older task
}

@test "a file that cannot be read does not pass for a missing one" {
	ln -s gone "$SETTINGS"
	assert_refused "No such file"
	rm "$SETTINGS"
	mkdir "$SETTINGS"
	assert_refused "Is a directory"
}

@test "however an editor saves the file, the policy is the same" {
	local plain encoding
	echo '{"sandbox":{"network":{"allowedDomains":["a.test","*.b.test:443"],"deniedDomains":["x.b.test"]},
		"fileSystem":{"deniedPaths":["Keys//*"],"hideSecrets":false}}}' >"$SETTINGS"
	run sessions config get sandbox --json
	assert_json '."sandbox.network.allowedDomains"' '["a.test","*.b.test:443"]'
	plain=$output
	for encoding in UTF-8 UTF-16LE; do
		printf '%s\r\n' $'\xef\xbb\xbf// mine' '{' \
			'"sandbox.network.allowedDomains": ["A.Test", /* and */ "*.B.TEST:443",],' \
			'"sandbox.network": {"deniedDomains": ["X.b.test"],}, // why' \
			'"sandbox": {"fileSystem.deniedPaths": ["Keys//*"], "fileSystem.hideSecrets": "off"},' \
			'}' | iconv -f UTF-8 -t "$encoding" >"$SETTINGS"
		run sessions config get sandbox --json
		assert_output "$plain"
	done
}

@test "config set keeps comments, the file's mode and a link to it" {
	local real=$HOME/dotfile.json
	printf '%s\n' '// mine' '{' '  "cleanup": {"minIdle": "soon"} // a slip' '}' >"$real"
	chmod 640 "$real"
	ln -s "$real" "$SETTINGS"
	sessions config set cleanup.minIdle 90m
	sessions config set sandbox.env CI TERMINFO
	assert_equal "$(<"$real")" '// mine
{
  "cleanup": {"minIdle": "90m"}, // a slip
  "sandbox.env": ["CI","TERMINFO"]
}'
	[[ -L $SETTINGS ]]
	assert_equal "$(stat -c %a "$real")" 640
	assert_equal "$(sessions config get sandbox.env)" $'CI\nTERMINFO'
	run sessions config get cleanup
	assert_output_contains "$SETTINGS: line 3"
}

@test "config set changes nothing unless the whole file is then valid" {
	echo '{"bsae": "main"}' >"$SETTINGS"
	run sessions config set sandbox.enabled maybe
	assert_status 2
	run sessions config set sandbox.enabeld true
	assert_status 2
	assert_output_contains "Did you mean 'sandbox.enabled'?"
	run sessions config get sandbox.filesystem
	assert_output_contains "Did you mean 'sandbox.fileSystem'?"
	run sessions config set sandbox.enabled true
	assert_status 1
	assert_output_contains "line 1: unknown key 'bsae'"
	assert_equal "$(<"$SETTINGS")" '{"bsae": "main"}'
}

@test "config import adds VS Code's sandbox settings, and lists what it leaves" {
	echo '{"sandbox.fileSystem.deniedPaths": ["old" /* stays */]}' >"$SETTINGS"
	cat >"$HOME/vscode.json" <<-'EOF'
		{
		"editor.fontSize": 14, "[c]": {"editor.tabSize": 8},
		"chat.agent.sandbox.enabled": "on",
		"chat.agent.sandbox.fileSystem.userConfiguredPaths": {"readonlyPaths": ["~/notes"],
			"deniedPaths": ["old", "C:\\keys", "keys"]},
		"chat.agent.sandbox.filesystem.allow": ["/data"],
		"chat.agent.sandbox.filesystem.deny": ["/data/private"],
		"chat.agent.sandbox.credentials.authenticategit": false,
		"chat.agent.sandbox.credentials.authenticategh": true,
		"chat.agent.sandbox.network.allowedDomains": [],
		"chat.agent.sandbox.mcpServers": false,
		"chat.agent.sandbox.fileSystem.mac": {"denyRead": ["/Users"]},
		}
	EOF
	run --separate-stderr sessions config import "$HOME/vscode.json" --json
	assert_json '[.skipped[].line]' '[5,11,12]'
	assert_stderr_contains "leave the network open"
	cp "$SETTINGS" "$HOME/once"
	run sessions config import "$HOME/vscode.json"
	assert_output_contains "line 11: chat.agent.sandbox.mcpServers: cannot be false"
	cmp "$SETTINGS" "$HOME/once"
	grep -q stays "$SETTINGS"

	run sessions config get --json
	assert_json '."sandbox.fileSystem.deniedPaths"' '["old","keys","/data/private"]'
	assert_json '."sandbox.fileSystem.readonlyPaths" + ."sandbox.fileSystem.readwritePaths"' '["~/notes","/data"]'
	assert_json '[."sandbox.credentials.authenticateGit", ."sandbox.credentials.authenticateGh"]' '[false,true]'
	assert_json '."sandbox.network.allowedDomains"' '["*"]'
}

@test "setting an agent that does not exist is warned of" {
	run --separate-stderr -0 sessions config set agent cluade
	assert_stderr_contains "there is no agent called 'cluade'"
	run --separate-stderr -0 sessions config set agent claude
	assert_equal "$stderr" ""
}

# import_settings JSON: the report is in $output.
import_settings() {
	echo "$1" >"$HOME/vscode.json"
	run --separate-stderr -0 sessions config import "$HOME/vscode.json" --json
}

@test "an import that limits the network closes the registries too, in every spelling" {
	local members
	for members in '"chat.agent.sandbox.allowNetwork": false' '"chat.agent.allowedNetworkDomains": []' \
		'"chat.agent.sandboxNetwork.allowedDomains": ["a.test"]' \
		'"chat.tools.terminal.sandbox.network": {"allowedDomains": []}' \
		'"chat.agent.sandbox.allowNetwork": true, "chat.agent.sandbox.network.allowedDomains": ["a.test"]'; do
		import_settings "{$members}"
		assert_json '[.settings."sandbox.network.allowPackageRegistries", .skipped, .differences != []]' '[false,[],true]'
		refute grep -qF '"*"' "$SETTINGS"
	done
	import_settings '{"chat.agent.sandbox.allowNetwork": true}'
	assert_json .settings '{"sandbox.network.allowedDomains":["*"]}'
}

@test "an import keeps what is writable and what is not, and leaves out a checkout" {
	make_repo "$TEST_ROOT/work/imported"
	commit_file locked/file
	mkdir -p ~/data/{fixed,free} ~/private
	import_settings '{"chat.tools.terminal.sandbox.linuxFileSystem": {
		"allowWrite": [".", "~/data", "'"$REPO"'", "'"${REPO%/*}"'"],
		"allowRead": [".", "~/data/free"],
		"denyWrite": ["./locked/", "~/data/fixed", "~/private", ".env"]}}'
	assert_json '[.skipped[].line]' '[2,2,3,3,4,4]'
	assert_json '.skipped[0].reason | test("overwrite your checkout")' true
	# shellcheck disable=SC2016 # for the sandbox
	run --separate-stderr -0 sessions new task -- sh -c \
		'for place in . locked ~/data/free ~/data/fixed; do touch $place/new && echo yes || echo no; done; ls ~'
	assert_equal "${lines[*]}" "yes no yes no data"
	[[ ! -e $REPO/new && $stderr != *"main checkout writable"* ]]
	sessions allow task --allow-write "$REPO"
	run --separate-stderr -0 sessions exec task -- true
	assert_stderr_contains "makes your main checkout writable"
}

@test "what an import writes starts a session, and the rest is listed" {
	import_settings '{"chat.agent.sandbox": "off",
		"chat.agent.sandboxFileSystem.linux": {"denyRead": [".", "./.git/", ".*", "**/.git", "/", "/proc", "*/..", "../x",
			"secrets", "~"],
		"allowRead": ["/dev/shm", "~/notes"]}}'
	assert_json '[.skipped[].line]' '[1,2,2,2,2,2,2,2,2,4]'
	assert_json '[.differences[].line]' '[3,4]'
	make_repo "$TEST_ROOT/work/imported"
	commit_file secrets/key
	sessions new task -- sh -ec 'test ! -e secrets/key; git commit -q --allow-empty -m Work'

	echo '{}' >"$SETTINGS"
	import_settings '{"chat.agent.sandbox.enabled": "off"}'
	assert_json .settings '{"sandbox.enabled":false}'
	import_settings '{"chat.agent.deniedNetworkDomains": ["a.test"]}'
	assert_json '.settings."sandbox.enabled"' true
	sessions new second -- true
}

@test "an import spares the system's programs, takes the last of a repeated key, and names an earlier *" {
	sessions config set sandbox.network.allowedDomains '*'
	import_settings '{"editor.fontSize": 1, "editor.fontSize": 2,
		"chat.agent.allowedNetworkDomains": ["first.test"],
		"chat.agent.allowedNetworkDomains": ["last.test"],
		"chat.agent.sandbox.fileSystem.linux": {"denyRead": ["/usr", "/usr/bin"],
			"denyWrite": ["./absent"]}}'
	assert_json '[.skipped[].line]' '[2,4,4]'
	assert_json '.settings."sandbox.network.allowedDomains"' '["last.test"]'
	assert_json '.differences[-1].reason | test("only if it exists")' true
	assert_stderr_contains "every domain stays allowed"
	make_repo "$TEST_ROOT/work/imported"
	run -0 sessions new task -- true
	assert_output_contains "the session can make it and write to it"
}
