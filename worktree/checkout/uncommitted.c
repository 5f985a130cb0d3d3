#include "worktree/checkout/uncommitted.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/copy.h"
#include "base/erase.h"
#include "base/flush.h"
#include "base/fs.h"
#include "base/secrets.h"
#include "base/str.h"
#include "worktree/private/confined_git.h"

/* The fields of a line of `git status --porcelain=v2` that starts with 1, before its path. */
enum field {
	KIND,
	LETTERS,
	SUBMODULE,
	HEAD_MODE,
	INDEX_MODE,
	FILE_MODE,
	HEAD_BLOB,
	INDEX_BLOB,
	FIELD_COUNT
};

struct work {
	struct strv paths;
	struct buf staged;   /* for update-index */
	struct buf blobs;    /* one to a line */
	struct buf intended; /* the paths of `git add -N` */
};

static void work_free(struct work *work)
{
	strv_free(&work->paths);
	buf_free(&work->staged);
	buf_free(&work->blobs);
	buf_free(&work->intended);
}

static int add_entry(struct work *work, char *line, const struct path_test *denied,
		     struct strv *left_out, struct error *err)
{
	const char *fields[FIELD_COUNT] = { 0 };
	bool is_tracked = *line == '1';

	if (*line == 'u')
		return err_set(err, "your checkout has a conflict: resolve it first");
	for (size_t i = 0; i < (is_tracked ? FIELD_COUNT : 1); i++)
		fields[i] = str_or(str_next(&line, ' '), "..");
	if (!line || !*line)
		return err_set(err, "git listed a change without a path");
	bool is_secret = !is_tracked && secret_is_env_file(path_basename(line)) &&
			 !secret_is_env_template(path_basename(line));
	if (is_secret || str_ends(line, "/") || (is_tracked && *fields[SUBMODULE] == 'S') ||
	    (denied && denied->holds(denied, line))) {
		strv_add(left_out, line);
		return 0;
	}
	strv_add(&work->paths, line);
	if (is_tracked && fields[LETTERS][1] == 'A')
		buf_add_record(&work->intended, line);
	if (!is_tracked || *fields[LETTERS] == '.')
		return 0;
	buf_format(&work->staged, "%s %s\t", fields[INDEX_MODE], fields[INDEX_BLOB]);
	buf_add_record(&work->staged, line);
	if (*fields[LETTERS] != 'D')
		buf_format(&work->blobs, "%s\n", fields[INDEX_BLOB]);
	return 0;
}

/* With the folders that this empties. A link or a file on the way means that it is not there. */
static int take_away(int tree, const char *path, struct error *err)
{
	auto_free char *parent = path_dirname(path);
	auto_close int folder = fs_open_beneath(tree, parent, O_DIRECTORY, NULL);

	if (folder < 0)
		return 0;
	if (erase(folder, path_basename(path), err) < 0)
		return -1;
	while (!str_eq(parent, ".") && unlinkat(tree, parent, AT_REMOVEDIR) == 0)
		str_take(&parent, path_dirname(parent));
	return 0;
}

static int bring(int top, int tree, const char *path, struct error *err)
{
	auto_free char *parent = path_dirname(path);
	auto_close int from = fs_open_beneath(top, parent, O_DIRECTORY, NULL);
	const char *name = path_basename(path);
	struct stat st;

	if (from < 0 || fstatat(from, name, &st, AT_SYMLINK_NOFOLLOW) < 0 || S_ISDIR(st.st_mode))
		return 0;
	auto_close int to = -1;
	if (copy_folder_path(top, tree, parent, &to, err) < 0)
		return -1;
	if (to < 0)
		return err_set(err, "something else is in the way of '%s'", path);
	auto_free char *text = fs_read_link(from, name);
	if (text)
		return symlinkat(text, to, name) < 0
			       ? err_sys(err, "cannot copy the link '%s'", path)
			       : 0;
	return fs_copy(from, name, to, name, err);
}

static int copy_files(const char *top, const struct workspace *space, const struct strv *paths,
		      struct error *err)
{
	auto_close int from = fs_open_dir(AT_FDCWD, top, err);
	auto_close int tree = from < 0 ? -1 : fs_open_dir(AT_FDCWD, space->tree, err);

	if (tree < 0)
		return -1;
	VEC_EACH(path, paths)
		if (take_away(tree, *path, err) < 0)
			return -1;
	VEC_EACH(path, paths)
		if (bring(from, tree, *path, err) < 0)
			return -1;
	return flush_files(space->tree, paths, err);
}

static int stage(const struct git *host, const struct workspace *space, const struct work *work,
		 struct error *err)
{
	AUTO(confined_git) confined = { 0 };
	auto_buf pack = { 0 };

	if (!work->staged.len && !work->intended.len)
		return 0;
	if (confined_git_open(&confined, space, NULL, SANDBOX_READ, err) < 0)
		return -1;
	if (work->blobs.len &&
	    (git_run(host, err, .args = ARGV("pack-objects", "-q", "--stdout"),
		     .input = &work->blobs, .out = &pack) < 0 ||
	     git_run(&confined.git, err, .args = ARGV("unpack-objects", "-q"), .input = &pack) < 0))
		return -1;
	if (git_run(&confined.git, err,
		    .args = ARGV("update-index", "--replace", "-z", "--index-info"),
		    .input = &work->staged) < 0)
		return -1;
	if (!work->intended.len)
		return 0;
	return git_run(&confined.git, err,
		       .args = ARGV("--literal-pathspecs", "add", "-f", "-N",
				    "--pathspec-from-file=-", "--pathspec-file-nul"),
		       .input = &work->intended);
}

int uncommitted_copy(const struct repo *repo, const char *top, const struct workspace *space,
		     const struct path_test *denied, struct strv *left_out, struct error *err)
{
	AUTO(git) host = git_in_checkout(repo->git_dir, top);
	AUTO(work) work = { 0 };
	auto_buf status = { 0 };
	size_t offset = 0;

	if (git_run(&host, err,
		    .args = ARGV("status", "--porcelain=v2", "-z", "--untracked-files=all",
				 "--no-renames", "--ignore-submodules=none"),
		    .out = &status) < 0)
		return -1;
	for (char *line; (line = buf_next_record(&status, &offset));)
		if (*line != '#' && add_entry(&work, line, denied, left_out, err) < 0)
			return -1;
	strv_sort(&work.paths);
	return copy_files(top, space, &work.paths, err) < 0 ? -1 : stage(&host, space, &work, err);
}
