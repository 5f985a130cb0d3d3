#!/usr/bin/env bats
# The `spare` setting: a tree that is kept ready for the next `new`.

load helpers

setup() {
	common_setup
	make_repo
	commit_file folder/kept same
	commit_file changing before
	commit_file going soon
	sessions config set spare true
	SPARE=$STORE/spares/1
}

# Makes a session, and waits for the spare that follows it. Sets $SPARE_FILE.
make_spare() {
	sessions new "${1:-first}" --no-run >/dev/null
	wait_until test -e "$SPARE/ready"
	wait_until no_refill
	SPARE_FILE=$(identity "$SPARE/tree/folder/kept")
}

# With the time of change, since an inode's number can be used again.
identity() {
	stat -c '%i %z' "$1"
}

no_refill() {
	! pgrep -f "__refill .* --store $STORE" >/dev/null
}

came_from_spare() {
	[[ $(identity "$1/folder/kept") == "$SPARE_FILE" ]]
}

assert_is_checkout_of_head() {
	git clone -q . "$TEST_ROOT/by-git"
	diff -r -x .git "$TEST_ROOT/by-git" "$(sessions path "$1")"
	assert_silent sessions exec "$1" -- git status --porcelain
	rm -rf "$TEST_ROOT/by-git"
}

@test "new takes the spare in both modes, and another is made" {
	local tree
	make_spare
	tree=$(sessions new linked --no-run)
	came_from_spare "$tree"
	assert_is_checkout_of_head linked
	assert_equal "$(git -C "$tree" status -sb)" "## sessions/linked"
	make_spare second
	came_from_spare "$(sessions new private --clone --no-run)"
	assert_is_checkout_of_head private
	sessions exec private -- git commit -q --allow-empty -m works
}

@test "a session from a spare has the size that du measures" {
	local stored
	make_spare
	stored=$(sessions new task --no-run --json | jq .size_bytes)
	assert_equal "$stored" "$(sessions list --refresh --json | jq '.[] | select(.name == "task").size_bytes')"
}

@test "the spare is moved forward to a newer base" {
	make_spare
	git rm -q going
	commit_file changing after
	commit_file added new
	came_from_spare "$(sessions new task --no-run)"
	assert_is_checkout_of_head task
	assert_silent git -C "$(sessions path task)" status --porcelain
}

@test "a spare is not used once files would be written differently" {
	local change
	for change in 'commit_file .gitattributes "kept text eol=crlf"' \
		'git config core.autocrlf true' 'echo "* ident" >.git/info/attributes' 'umask 077'; do
		make_spare "before-$RANDOM"
		eval "$change"
		run came_from_spare "$(sessions new --no-run)"
		assert_status 1
		wait_until no_refill
	done
	assert_equal "$(od -An -c "$(sessions path task-1)/folder/kept" | tr -d ' ')" 'same\r\n'
}

@test "a review session gets no spare and leaves it be" {
	make_spare
	run came_from_spare "$(sessions new task --review --no-run)"
	assert_status 1
	came_from_spare "$SPARE/tree"
}

@test "a half-made spare is not taken, and is made again" {
	make_spare
	rm "$SPARE/ready" "$SPARE/tree/changing"
	sessions new task --no-run
	assert_is_checkout_of_head task
	wait_until test -e "$SPARE/ready"
	test -e "$SPARE/tree/changing"
}

@test "du counts the spare, and cleanup --trim drops it" {
	local bytes
	make_spare
	bytes=$(du -sB1 "$SPARE" | cut -f 1)
	assert_equal "$(sessions du --json | jq .spare_bytes)" "$bytes"
	sessions cleanup
	assert_equal "$(sessions cleanup --trim --dry-run --json | jq .freed_bytes)" "$bytes"
	test -e "$SPARE/ready"
	run sessions cleanup --trim
	assert_output_contains "spare"
	run sessions cleanup --history
	assert_output_contains "  dropped spare trees ("
	run -0 sessions cleanup --history --json
	assert_json '.[0] | [.freed_bytes, .spare_bytes, .sessions]' "[$bytes,$bytes,[]]"
	test ! -e "$SPARE"
}

@test "the spare goes when it is turned off, or its repository has gone" {
	make_spare
	sessions config set spare false
	sessions new second --no-run
	test ! -e "$SPARE"
	sessions __refill 1 --store "$STORE"
	test ! -e "$SPARE"
	sessions config set spare true
	make_spare third
	sessions cleanup --auto
	test -e "$SPARE/ready"
	cd "$TEST_ROOT"
	mv work/repo moved
	bytes=$(du -sB1 "$SPARE" | cut -f 1)
	assert_equal "$(sessions du --all --json | jq .reclaimable_bytes)" "$bytes"
	assert_equal "$(sessions cleanup --dry-run --json | jq .spare_bytes)" "$bytes"
	run sessions cleanup --auto
	test ! -e "$SPARE"
}
