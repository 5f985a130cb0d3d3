#!/usr/bin/env bats
# The examples of the README and the guide, as they stand, and the links between the pages.
# codex.bats runs the README's example with an agent.

load helpers
load forge
load readme

DOCS=${README%/*}/docs

# Sizes and ages differ from one machine to the next, and the columns with them.
without_amounts() {
	sed -E 's/[0-9.]+ ([KM]i)?B/SIZE/g; s/ [0-9]+s\b/ AGE/; s/ +/ /g'
}

# Runs the commands of a transcript, with the test's folders and forge in place of the guide's.
replay() {
	local line
	grep '^\$ ' | while read -r line; do
		echo "$line"
		line=${line//\/srv\/data/$HOME/data}
		eval "${line#\$ }" </dev/null 2>&1 || true
	done | sed "s|$HOME/data|/srv/data|g; s|$HOME|/home/ada|g; s|http://$FORGE_HOST|https://github.com|g"
}

# assert_guide_blocks NUMBER...
assert_guide_blocks() {
	local number written printed
	for number; do
		written=$(page_block "$DOCS/guide.md" console "$number")
		printed=$(replay <<<"$written")
		diff <(without_amounts <<<"$written") <(without_amounts <<<"$printed") ||
			fail "block $number of the guide should read:" "$printed" || return
	done
}

@test "the README's scripts exist, it names every page, and it has no example that no test runs" {
	local path paths
	mapfile -t paths < <(readme_block sh 1 | grep -o 'scripts/[a-z]*')
	[[ ${paths[*]} == *scripts/test* ]]
	for path in "${paths[@]}"; do
		test -e "${README%/*}/$path" || fail "there is no $path"
	done
	for path in "$DOCS"/*.md; do
		grep -qF "docs/${path##*/}" "$README" || fail "the README lacks $path"
	done
	assert_equal "$(page_languages "$README")" "sh sh sh"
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

@test "the guide's transcripts are what the program prints" {
	make_repo
	start_github
	forge_private secret
	export GH_ENTERPRISE_TOKEN=secret
	mkdir ~/data
	echo ada,admin >~/data/users.csv
	assert_guide_blocks {1..6}
	forge_squash 1 sessions/fix-login sessions/fix-login
	assert_guide_blocks {7..9}
	assert_equal "$(page_languages "$DOCS/guide.md")" "$(printf 'console %.0s' {1..9} | xargs)"
}

@test "every link between the pages leads to a page and a heading that exist" {
	assert_silent broken_links "$README" "$DOCS"/*.md
}

@test "a link to a missing page or heading is reported" {
	echo "## The \`.env\` file, again" >b.md
	echo '[1](b.md#the-env-file-again) [2](b.md#gone) [3](c.md) [4](#gone) [5](https://example.com)' >a.md
	run -0 broken_links ./a.md
	assert_output $'a.md: b.md#gone\na.md: c.md\na.md: #gone'
}
