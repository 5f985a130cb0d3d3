#!/usr/bin/env bats
# The README's examples, as they stand. codex.bats runs the one with an agent.

load helpers
load forge
load readme

# Sizes and ages differ from one machine to the next, and the columns with them.
without_amounts() {
	sed -E 's/[0-9.]+ [KM]iB/SIZE/g; s/ [0-9]+s\b/ AGE/; s/ +/ /g'
}

@test "the README's scripts and pages exist, and it has no example that no test runs" {
	local path paths
	mapfile -t paths < <(readme_block sh 1 | grep -o 'scripts/[a-z]*'; grep -o 'docs/[a-z-]*\.md' "$README")
	((${#paths[@]} > 3))
	for path in "${paths[@]}"; do
		test -e "${README%/*}/$path" || fail "there is no $path"
	done
	for path in "${README%/*}"/docs/*.md; do
		grep -qF "docs/${path##*/}" "$README" || fail "the README lacks $path"
	done
	assert_equal "$(grep '^```.' "$README" | tr -d '`' | xargs)" "sh sh sh console"
}

@test "the README's first example ends with an open pull request" {
	make_repo
	start_github
	forge_private secret
	GH_ENTERPRISE_TOKEN=secret run bash -ec "$(readme_block sh 2)" </dev/null
	assert_success
	assert_output_contains "+fixed"
	assert_output_contains pr_open
	assert_equal "$(forge_git show sessions/fix-login:login.txt)" fixed
}

@test "the README's transcript is what the program prints" {
	local line
	make_repo
	readme_block console 1 | grep '^\$ ' | while read -r line; do
		echo "$line"
		eval "${line#\$ }" </dev/null 2>&1
	done | without_amounts | diff <(readme_block console 1 | without_amounts) -
}
