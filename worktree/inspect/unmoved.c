#include "worktree/inspect/unmoved.h"

#include "base/str.h"
#include "worktree/git/refs_direct.h"

static bool is_at_base(const struct workspace *space, const char *common_dir, const char *git_dir)
{
	AUTO(git_head) head = { 0 };

	return refs_direct_try_head(common_dir, git_dir, &head) &&
	       str_eq(head.ref, space->branch) && str_eq(head.oid.hex, space->base_commit);
}

bool unmoved_from_base(const struct workspace *space)
{
	return is_at_base(space, NULL, space->private_git_dir) &&
	       (!space->linked || is_at_base(space, space->common_dir, space->link));
}
