#!/usr/bin/env bats
# Our own checkout, beside git's. For a longer run, or another one, set CHECKOUT_ROUNDS and SEED.

load helpers

compare_with_git() {
	python3 "$TEST_SUPPORT/checkouts.py" "$@"
}

@test "random commits come out as git checks them out, whatever the main checkout holds" {
	compare_with_git equal 24
}

@test "a main checkout that changes meanwhile gives no wrong bytes" {
	compare_with_git changing 4
}

@test "a commit that git refuses is refused, and writes nothing outside its tree" {
	compare_with_git hostile 37
}

# The host no longer has the blob, so only the main checkout can supply it.
@test "an unchanged file comes from the main checkout, even with line-end attributes" {
	local blob
	make_repo
	commit_file .gitattributes '* text eol=lf'
	blob=$(git rev-parse HEAD:README.md)
	rm -f ".git/objects/${blob:0:2}/${blob:2}"
	assert_equal "$(cat "$(sessions new copied --no-run)/README.md")" hello

	printf 'hello\r\n' >README.md
	run sessions new uncopied --no-run
	assert_status 125
	assert_output_contains README.md
}

@test "a large file is streamed from either source" {
	local tree name
	make_repo
	mkdir -p deep/er
	seq 2500000 >deep/er/large
	git -c core.compression=0 add deep
	git commit -qm large
	mv deep/er/large "$TEST_ROOT/large"
	for name in copied extracted; do
		cp "$TEST_ROOT/large" deep/er/large
		# Nobody has the time to read this.
		[[ $name == copied ]] || truncate -s 1T deep/er/large
		tree=$(sessions new "$name" --no-run)
		cmp "$tree/deep/er/large" "$TEST_ROOT/large"
		(($(stat -c "%Z - %Y" "$tree/deep/er/large") >= 2))
	done
}

@test "files get their encoding, also where git would share them out among workers" {
	local number tree
	make_repo
	mkdir {100..219}
	for number in {100..219}; do
		echo '*.txt working-tree-encoding=UTF-16LE' >"$number/.gitattributes"
		printf '%s\0\n\0' "${number:2}" >"$number/wide.txt"
	done
	git add .
	git commit -qm encoded
	tree=$(sessions new encoded --no-run)
	diff -r --exclude=.git . "$tree"
}
