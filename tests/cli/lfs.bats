#!/usr/bin/env bats
# Large files, with the real git-lfs.

load helpers
load git
load forge

@test "an LFS file is checked out, committed, pushed by pr, removed and restored" {
	make_repo
	git init -q --bare ../large
	git lfs install --local
	git config lfs.url "file://$TEST_ROOT/work/large"
	git lfs track '*.bin'
	git add .gitattributes
	commit_file old.bin "from the host"
	start_github
	start w
	assert_equal "$(cat "$TREE/old.bin")" "from the host"
	commit_inside w new.bin "from the agent"
	assert_equal "$(git show sessions/w:new.bin | git lfs smudge)" "from the agent"
	GH_ENTERPRISE_TOKEN=token sessions pr w
	grep -rqx "from the agent" ../large/lfs/objects
	sessions rm w
	sessions restore w
	assert_equal "$(inside w 'cat new.bin; git status --porcelain')" "from the agent"
}
