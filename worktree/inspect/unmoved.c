#include "worktree/inspect/unmoved.h"

#include "base/fs.h"
#include "base/str.h"
#include "worktree/git/git.h"
#include "worktree/git/refs_direct.h"

enum {
	REF_FILE_LIMIT = 4096
};

static bool file_holds(const char *dir, const char *path, const char *prefix, const char *value)
{
	auto_close int fd = fs_open_dir(AT_FDCWD, dir, NULL);
	auto_free char *expected = str_format("%s%s\n", prefix, value);
	auto_buf text = { 0 };

	return fd >= 0 && fs_read_beneath(fd, path, REF_FILE_LIMIT, &text, NULL) == 0 &&
	       str_eq(buf_str(&text), expected);
}

static bool is_on_branch(const struct workspace *space, const char *git_dir)
{
	return file_holds(git_dir, "HEAD", "ref: ", space->branch);
}

/* A loose ref wins over a packed one, and a repository with a reftable fails is_on_branch. */
static bool is_loose_at_base(const struct workspace *space, const char *git_dir)
{
	return file_holds(git_dir, space->branch, "", space->base_commit);
}

static bool is_host_at_base(const struct workspace *space)
{
	AUTO(git) host = { 0 };
	struct oid tip;

	git_on_host(&host, space->common_dir);
	return refs_direct_branch(&host, space->branch, &tip, NULL) == 0 &&
	       str_eq(tip.hex, space->base_commit);
}

bool unmoved_from_base(const struct workspace *space)
{
	return is_on_branch(space, space->private_git_dir) &&
	       is_loose_at_base(space, space->private_git_dir) &&
	       (!space->linked || (is_on_branch(space, space->link) && is_host_at_base(space)));
}
