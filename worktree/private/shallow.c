#include "worktree/private/shallow.h"

#include <errno.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "worktree/git/git.h"

#define SHALLOW "shallow"

enum { SHALLOW_LIMIT = 64 * 1024 * 1024 };

static int read_ends(int dir, struct oids *ends, struct error *err)
{
	auto_buf lines = { 0 };

	if (!fs_exists(dir, SHALLOW))
		return 0;
	if (fs_read_beneath(dir, SHALLOW, SHALLOW_LIMIT, &lines, err) < 0)
		return -1;
	oids_parse(ends, buf_str(&lines));
	oids_sort(ends);
	return 0;
}

int shallow_on_host(const struct workspace *space, struct oids *ends, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, space->common_dir, err);

	return dir < 0 ? -1 : read_ends(dir, ends, err);
}

int shallow_write(int git_dir_fd, const struct oids *ends, struct error *err)
{
	auto_buf lines = { 0 };

	oids_format(ends, "", &lines);
	if (ends->len)
		return fs_replace(git_dir_fd, SHALLOW, lines.data, lines.len, 0666, err);
	return unlinkat(git_dir_fd, SHALLOW, 0) < 0 && errno != ENOENT
		       ? err_sys(err, "cannot delete '" SHALLOW "'")
		       : 0;
}

static int add_unknown_to_host(const struct workspace *space, const struct buf *names,
			       struct oids *unknown, struct error *err)
{
	AUTO(git) host = git_on_host(space->common_dir);
	auto_buf out = { 0 };

	if (git_run(&host, err, .args = ARGV("cat-file", "--batch-check"), .input = names,
		    .out = &out) < 0)
		return -1;
	char *cursor = out.data;
	for (const char *line; (line = str_next(&cursor, '\n'));)
		if (str_ends(line, " missing"))
			oids_parse(unknown, line);
	return 0;
}

int shallow_follow(const struct workspace *space, const struct oids *ends, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, space->private_git_dir, err);
	AUTO(oids) wanted = { 0 };
	AUTO(oids) inside = { 0 };
	auto_buf extra = { 0 };

	if (dir < 0 || read_ends(dir, &inside, err) < 0)
		return -1;
	VEC_EACH(end, &inside)
		if (!oids_search(ends, end))
			buf_format(&extra, "%s\n", end->hex);
	if (!extra.len && inside.len == ends->len)
		return 0;
	if (extra.len && add_unknown_to_host(space, &extra, &wanted, err) < 0)
		return -1;
	oids_add_all(&wanted, ends);
	oids_sort(&wanted);
	return shallow_write(dir, &wanted, err);
}
