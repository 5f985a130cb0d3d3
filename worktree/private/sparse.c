#include "worktree/private/sparse.h"

#include <errno.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

/* Of one index; sorted. */
struct marks {
	struct strv skipped, watched;
};

struct sides {
	struct git git; /* on the host side */
	struct marks host, inside;
	int tree;
};

static void sides_free(struct sides *sides)
{
	git_free(&sides->git);
	strv_free(&sides->host.skipped);
	strv_free(&sides->host.watched);
	strv_free(&sides->inside.skipped);
	strv_free(&sides->inside.watched);
	fd_close(&sides->tree);
}

bool sparse_is_used(const struct workspace *space)
{
	return fs_has(space->private_git_dir, SPARSE_PATTERNS) ||
	       fs_has(space->link, SPARSE_PATTERNS);
}

static int read_marks(const struct git *git, struct marks *marks, struct error *err)
{
	auto_buf out = { 0 };
	size_t offset = 0;

	if (git_run(git, err, .args = ARGV("ls-files", "-t", "-z"), .out = &out) < 0)
		return -1;
	for (const char *line; (line = buf_next_record(&out, &offset));)
		if (str_starts(line, "S ") || str_starts(line, "H "))
			strv_add(*line == 'S' ? &marks->skipped : &marks->watched, line + 2);
	strv_sort(&marks->skipped);
	strv_sort(&marks->watched);
	return 0;
}

static int open_host_side(const struct confined_git *confined, struct sides *sides,
			  struct error *err)
{
	sides->git = git_on_host_side(confined->space->common_dir, confined->space->link);
	sides->tree = fs_open_dir(AT_FDCWD, confined->place.tree, err);
	return sides->tree < 0 ? -1 : read_marks(&sides->git, &sides->host, err);
}

static bool is_absent(int tree, const char *path)
{
	auto_close int fd = fs_open_beneath(tree, path, O_PATH | O_NOFOLLOW, NULL);

	return fd < 0 && errno == ENOENT;
}

static int mark(const struct git *git, const char *option, const struct buf *paths,
		struct error *err)
{
	if (!paths->len)
		return 0;
	return git_run(git, err, .args = ARGV("update-index", option, "-z", "--stdin"),
		       .input = paths);
}

int sparse_follow_host(const struct confined_git *confined, const struct strv *only,
		       struct error *err)
{
	AUTO(sides) sides = { .tree = -1 };
	auto_buf left_out = { 0 };

	if (open_host_side(confined, &sides, err) < 0 ||
	    (sides.host.skipped.len && read_marks(&confined->git, &sides.inside, err) < 0))
		return -1;
	VEC_EACH(path, &sides.host.skipped)
		if ((!only || strv_search(only, *path)) &&
		    strv_search(&sides.inside.watched, *path) && is_absent(sides.tree, *path))
			buf_add_record(&left_out, *path);
	return mark(&confined->git, "--skip-worktree", &left_out, err);
}

int sparse_move_index(const struct git *git, const struct oid *from, const struct oid *to)
{
	auto_buf entries = { 0 };
	auto_buf changes = { 0 };
	size_t offset = 0;

	if (git_run(git, NULL,
		    .args = ARGV("diff-index", "--cached", "--quiet", "--ignore-submodules=none",
				 from->hex, "--")) < 0 ||
	    git_run(git, NULL,
		    .args = ARGV("diff-tree", "-r", "-z", "--no-renames",
				 "--ignore-submodules=none", from->hex, to->hex),
		    .out = &changes) < 0)
		return -1;
	/* ":MODE MODE OLD NEW KIND", and then the path. The mode 0 deletes an entry. */
	for (char *line; (line = buf_next_record(&changes, &offset));) {
		const char *fields[4];

		for (size_t i = 0; i < ARRAY_LEN(fields); i++)
			fields[i] = str_or(str_next(&line, ' '), "");
		buf_format(&entries, "%s %s\t", fields[1], fields[3]);
		buf_add_record(&entries, str_or(buf_next_record(&changes, &offset), ""));
	}
	return git_run(git, NULL, .args = ARGV("update-index", "-z", "--index-info"),
		       .input = &entries);
}

int sparse_follow_commit(const struct confined_git *confined, const struct oid *from,
			 const struct oid *to, struct error *err)
{
	auto_strv changed = { 0 };
	auto_buf out = { 0 };
	size_t offset = 0;

	if (git_run(&confined->git, err,
		    .args = ARGV("diff-tree", "-r", "-z", "--name-only", "--no-renames",
				 "--diff-filter=d", from->hex, to->hex),
		    .out = &out) < 0)
		return -1;
	for (const char *path; (path = buf_next_record(&out, &offset));)
		strv_add(&changed, path);
	strv_sort(&changed);
	return changed.len ? sparse_follow_host(confined, &changed, err) : 0;
}

int sparse_follow_session(const struct confined_git *confined, struct error *err)
{
	AUTO(sides) sides = { .tree = -1 };
	auto_buf left_out = { 0 };
	auto_buf back = { 0 };

	if (open_host_side(confined, &sides, err) < 0 ||
	    read_marks(&confined->git, &sides.inside, err) < 0)
		return -1;
	VEC_EACH(path, &sides.inside.skipped)
		if (strv_search(&sides.host.watched, *path) && is_absent(sides.tree, *path))
			buf_add_record(&left_out, *path);
	VEC_EACH(path, &sides.host.skipped)
		if (strv_search(&sides.inside.watched, *path) && !is_absent(sides.tree, *path))
			buf_add_record(&back, *path);
	if (mark(&sides.git, "--skip-worktree", &left_out, err) < 0)
		return -1;
	return mark(&sides.git, "--no-skip-worktree", &back, err);
}
