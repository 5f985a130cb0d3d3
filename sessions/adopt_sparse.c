#include "sessions/adopt_sparse.h"

#include <errno.h>

#include "base/fs.h"
#include "base/str.h"

/* The sorted paths that `git ls-files -t` marks with `tag`. */
static int list_tagged(const struct git *git, const char *tag, struct strv *paths,
		       struct error *err)
{
	auto_buf out = { 0 };
	size_t offset = 0;

	if (git_run(git, err, .args = ARGV("ls-files", "-t", "-z"), .out = &out) < 0)
		return -1;
	for (const char *line; (line = buf_next_record(&out, &offset));)
		if (str_starts(line, tag))
			strv_add(paths, str_after(line, tag));
	strv_sort(paths);
	return 0;
}

static bool is_absent(int tree, const char *path)
{
	auto_close int fd = fs_open_beneath(tree, path, O_PATH | O_NOFOLLOW, NULL);

	return fd < 0 && errno == ENOENT;
}

int adopt_follow_sparse(const struct view *view, struct error *err)
{
	auto_close int tree = fs_open_dir(AT_FDCWD, view->place.tree, err);
	auto_strv skipped = { 0 };
	auto_strv watched = { 0 };
	auto_buf paths = { 0 };
	AUTO(git) host = { 0 };

	git_on_host_side(&host, view->space->common_dir, view->space->link);
	if (tree < 0 || list_tagged(&host, "S ", &skipped, err) < 0 ||
	    (skipped.len && list_tagged(&view->git, "H ", &watched, err) < 0))
		return -1;
	VEC_EACH(path, &skipped)
		if (strv_search(&watched, *path) && is_absent(tree, *path))
			buf_add_record(&paths, *path);
	if (!paths.len)
		return 0;
	return git_run(&view->git, err,
		       .args = ARGV("update-index", "--skip-worktree", "-z", "--stdin"),
		       .input = &paths);
}
