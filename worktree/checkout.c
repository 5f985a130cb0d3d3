#include "worktree/checkout.h"

#include "base/fs.h"
#include "base/path.h"

/* With the times of the original, by which git tells the entries that it must look at again. */
int checkout_share_index(const struct workspace *space, struct error *err)
{
	if (!space->linked)
		return 0;
	auto_close int private_dir = fs_open_dir(AT_FDCWD, space->git_dir, err);
	auto_free char *to = path_join(space->link, "index");

	if (private_dir < 0)
		return -1;
	/* A filter has run in there, and may have left a link. */
	auto_close int plain = fs_open_beneath(private_dir, "index", O_RDONLY, err);
	return plain < 0 ? -1 : fs_copy(private_dir, "index", AT_FDCWD, to, err);
}

int checkout_update(const struct workspace *space, struct error *err)
{
	AUTO(view) view = { 0 };

	if (view_open(&view, space, NULL, SANDBOX_WRITE, err) < 0 ||
	    git_run(&view.git, err,
		    .args = ARGV("-c", "checkout.workers=0", "read-tree", "--reset", "-u", "HEAD"),
		    .timeout_ms = PROC_NO_TIMEOUT) < 0)
		return -1;
	view_free(&view);
	return checkout_share_index(space, err);
}

int checkout_new(const struct workspace *space, int64_t *bytes, struct error *err)
{
	*bytes = -1;
	return checkout_update(space, err);
}

int checkout_paths(const struct view *view, const struct buf *paths, struct error *err)
{
	return git_run(&view->git, err,
		       .args = ARGV("-c", "checkout.workers=0", "checkout-index", "--force", "-u",
				    "-z", "--stdin"),
		       .input = paths, .timeout_ms = PROC_NO_TIMEOUT);
}
