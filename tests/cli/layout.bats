#!/usr/bin/env bats
# The part of scripts/lint that holds includes to the layout table of docs/architecture.md.

load helpers

setup() {
	common_setup
	mkdir docs
	cp "$BATS_TEST_DIRNAME/../../docs/architecture.md" docs
}

# source_file PATH HEADER...
source_file() {
	mkdir -p "${1%/*}"
	printf '#include %s\n' "${@:2}" >"$1"
}

check_includes() {
	run "$BATS_TEST_DIRNAME/../../scripts/lib/check-includes" "$PWD"
}

@test "includes that follow the layout table pass" {
	source_file cmd/a.c '"cmd/a.h"' '"sessions/a.h"' '"base/a.h"' '<sys/stat.h>'
	source_file sessions/pull/a.c '"worktree/a.h"' '"sandbox/net/a.h"' '"pr/a.h"' '"db/a.h"'
	source_file tests/unit/a.c '"cmd/a.h"' '"db/a.h"'
	source_file build/a.c '"cmd/a.h"'
	check_includes
	assert_success
	assert_output ""
}

@test "each include against the layout table is named, however it is spelled" {
	source_file base/a.h '<stdio.h>' '<db/a.h>'
	source_file cmd/a.c '"worktree/a.h"'
	source_file db/a.c '"base/../pr/a.h"'
	source_file extra/a.c '"base/a.h"'
	source_file sessions/a.c '"cmd/a.h"' '"base/a.h"' '"tests/unit/unit.h"'
	check_includes
	assert_status 1
	assert_output 'base/a.h:2: base/ may not use db/: #include <db/a.h>
cmd/a.c:1: cmd/ may not use worktree/: #include "worktree/a.h"
db/a.c:1: name the header from the top folder: #include "base/../pr/a.h"
extra/a.c: its folder is not in the layout table
sessions/a.c:1: sessions/ may not use cmd/: #include "cmd/a.h"
sessions/a.c:3: sessions/ may not use tests/: #include "tests/unit/unit.h"'
}

@test "an include that runs up the subfolders, or into one that is not listed, is named" {
	source_file sessions/cleanup/a.c '"sessions/cleanup/b.h"' '"sessions/store/a.h"' '"sessions/extra/a.h"'
	source_file sessions/store/a.c '"sessions/cleanup/a.h"'
	source_file cmd/ui/a.c '"cmd/a.h"'
	check_includes
	assert_status 1
	assert_output 'cmd/ui/a.c:1: cmd/ui/ may not use cmd/: #include "cmd/a.h"
sessions/cleanup/a.c:3: list both folders in the layout: #include "sessions/extra/a.h"
sessions/store/a.c:1: sessions/store/ may not use sessions/cleanup/: #include "sessions/cleanup/a.h"'
}
