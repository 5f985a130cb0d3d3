#!/usr/bin/env bats
# shellcheck disable=SC2016 # the scripts in single quotes expand inside the sandbox
# Real development tools under the default policy.

load helpers
load live

setup() {
	common_setup
	make_session
}

@test "a Python environment is made, and imports what is put in it at the next start" {
	inside '/usr/bin/python3 -m venv .venv &&
		echo "answer = 42" >"$(echo .venv/lib/python3*/site-packages)/installed.py"'
	run inside '. .venv/bin/activate && python -c "import installed, sys; print(installed.answer, sys.prefix)"'
	assert_output "42 $TREE/.venv"
	run inside '.venv/bin/pip cache dir'
	assert_output /run/sessions/cache/pip
}

@test "a C program is built, and stops at a breakpoint under gdb" {
	cat >"$TREE/main.c" <<-'EOC'
		static int twice(int n) { return 2 * n; }
		int main(void) { return twice(21) != 42; }
	EOC
	run inside 'cc -g -o main main.c && gdb -nx -batch -ex "break twice" -ex run -ex "print n" -ex continue ./main'
	assert_success
	assert_output_contains '$1 = 21'
	assert_output_contains "exited normally"
}

@test "a stdio MCP server answers each request as it comes, and reads only what the policy shows" {
	echo secret >~/token
	cp "$BATS_TEST_DIRNAME/../support/mcp_server.py" "$TREE"
	coproc SERVER { sessions exec task -- /usr/bin/python3 mcp_server.py 3>&-; }
	local to=${SERVER[1]} from=${SERVER[0]} server=$!
	ask() {
		jq -nc --arg method "$1" --argjson params "$2" '{jsonrpc: "2.0", id: 1, $method, $params}' >&"$to"
		read -r -t 30 output <&"$from"
	}
	ask initialize '{"protocolVersion": "2025-06-18", "capabilities": {}}'
	assert_json .result.protocolVersion 2025-06-18
	ask tools/call '{"name": "read", "arguments": {"path": "README.md"}}'
	assert_json '.result | [.isError, .content[0].text]' '[false,"hello\n"]'
	ask tools/call '{"name": "read", "arguments": {"path": "'"$HOME"'/token"}}'
	assert_json .result.isError true
	exec {to}>&-
	wait "$server"
}

@test "clangd answers an initialize request, with nothing else on standard output" {
	send() {
		printf 'Content-Length: %d\r\n\r\n%s' "${#1}" "$1"
	}
	{
		send '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"rootUri":"file://'"$TREE"'","capabilities":{}}}'
		send '{"jsonrpc":"2.0","id":2,"method":"shutdown"}'
		send '{"jsonrpc":"2.0","method":"exit"}'
	} | sessions exec task -- clangd --log=error >"$TEST_ROOT/replies"
	[[ $(head -1 "$TEST_ROOT/replies") == Content-Length:* ]]
	run sed 's/Content-Length: [0-9]*//' "$TEST_ROOT/replies"
	assert_json 'select(.id == 1) | .result.serverInfo.name' clangd
}
