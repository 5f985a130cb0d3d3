#include "worktree/inspect/status.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

/* Each of these, set otherwise, makes git overlook some kind of change. */
#define THOROUGH                                                                                   \
	"-c", "core.fileMode=true", "-c", "core.symlinks=true", "-c", "core.ignoreCase=false",     \
		"-c", "core.trustctime=true", "-c", "core.checkStat=default", "-c",                \
		"core.ignoreStat=false", "-c", "core.untrackedCache=false", "-c",                  \
		"core.safecrlf=false"

/* A filter that writes without end keeps git busy, and would fill the memory. */
#define FILTER_OUTPUT_LIMIT "GIT_ALLOC_LIMIT=2g"

enum {
	/* Git matches every entry against each path, so with more it is quicker to name none. */
	MAX_NAMED_PATHS = 100,
	MAX_NAMED_BYTES = 32 * 1024,
};

static void add_path(struct strv *list, const char *path)
{
	strv_add_owned(list, str_ndup(path, strlen(path) - str_ends(path, "/")));
}

static bool is_absent(int tree_fd, const char *path)
{
	auto_close int fd = fs_open_beneath(tree_fd, path, O_PATH | O_NOFOLLOW, NULL);

	return fd < 0 && (errno == ENOENT || errno == ENOTDIR);
}

/* `unwatched` gets the entries that git would not look at, in the form of --index-info. */
static int read_index(const struct git *git, int tree_fd, struct tree_status *status,
		      struct buf *unwatched, struct error *err)
{
	auto_buf out = { 0 };
	size_t offset = 0;

	if (git_run(git, err, .args = ARGV("ls-files", "--stage", "-v", "-z"), .out = &out) < 0)
		return -1;
	for (const char *line; (line = buf_next_record(&out, &offset));) {
		const char *tab = strchr(line, '\t');
		bool skipped = tolower((unsigned char)line[0]) == 's';

		if (!tab || tab - line < 2)
			return err_set(err, "git listed a malformed index entry");
		strv_add(str_starts(line + 2, "160000") ? &status->submodules : &status->files,
			 tab + 1);
		if (!skipped && !islower((unsigned char)line[0]))
			continue;
		strv_add(&status->flagged, tab + 1);
		/* Absence is what a sparse checkout means by skip-worktree. */
		if (!skipped || !is_absent(tree_fd, tab + 1))
			buf_add_record(unwatched, line + 2);
	}
	return 0;
}

/* In an index of their own they have no flags and no cached times, so git reads each one. */
static int check_unwatched(const struct git *git, const char *scratch_index,
			   const struct buf *unwatched, struct strv *changed, struct error *err)
{
	const char *const *env = ARGV(scratch_index);
	auto_buf out = { 0 };
	size_t offset = 0;

	if (!unwatched->len)
		return 0;
	if (git_run(git, err, .args = ARGV("read-tree", "--empty"), .env = env) < 0 ||
	    git_run(git, err, .args = ARGV(THOROUGH, "update-index", "-z", "--index-info"),
		    .env = env, .input = unwatched) < 0 ||
	    git_run(git, err,
		    .args = ARGV(THOROUGH, "update-index", "-q", "--unmerged", "--refresh"),
		    .env = env) < 0 ||
	    git_run(git, err, .args = ARGV(THOROUGH, "diff-files", "--name-only", "-z"), .env = env,
		    .out = &out, .strict = true) < 0)
		return -1;
	for (const char *path; (path = buf_next_record(&out, &offset));)
		strv_add(changed, path);
	return 0;
}

/* Of the whole tree, if `paths` is NULL. */
static int read_changes(const struct git *git, const char *const *paths, struct tree_status *status,
			struct error *err)
{
	enum { PATH_COLUMN = 3 };
	auto_buf out = { 0 };
	auto_strv args = { 0 };
	size_t offset = 0;

	/* What is inside a submodule is checked as a repository of its own. */
	strv_add_all(&args, ARGV(THOROUGH, "status", "--porcelain", "-z", "--no-renames",
				 "--no-branch", "--untracked-files=normal", "--ignored=matching",
				 "--ignore-submodules=dirty", "--"));
	strv_add_all(&args, paths);
	if (git_run(git, err, .args = strv_argv(&args), .out = &out, .strict = true,
		    .env = ARGV(FILTER_OUTPUT_LIMIT, paths ? "GIT_LITERAL_PATHSPECS=1" : NULL)) < 0)
		return -1;
	for (const char *line; (line = buf_next_record(&out, &offset));) {
		if (strlen(line) <= PATH_COLUMN)
			return err_set(err, "git reported a malformed status");
		add_path(line[0] == '!' ? &status->ignored : &status->changed, line + PATH_COLUMN);
	}
	return 0;
}

int tree_status_read(const struct git *git, const char *scratch_index, int tree_fd,
		     struct tree_status *status, struct error *err)
{
	auto_buf unwatched = { 0 };

	if (read_index(git, tree_fd, status, &unwatched, err) < 0 ||
	    read_changes(git, NULL, status, err) < 0 ||
	    check_unwatched(git, scratch_index, &unwatched, &status->changed, err) < 0)
		return -1;
	strv_sort(&status->files);
	strv_sort(&status->submodules);
	strv_sort(&status->changed);
	strv_sort(&status->ignored);
	strv_sort(&status->flagged);
	return 0;
}

static bool has_flags(const struct index *index)
{
	VEC_EACH(entry, index)
		if (entry->stage || entry->assume_unchanged || entry->skip_worktree ||
		    entry->intent_to_add)
			return true;
	return false;
}

static bool is_short(const struct strv *paths)
{
	size_t bytes = 0;

	VEC_EACH(path, paths)
		bytes += strlen(*path);
	return paths->len <= MAX_NAMED_PATHS && bytes <= MAX_NAMED_BYTES;
}

int tree_status_complete(const struct git *git, const char *scratch_index, int tree_fd,
			 const struct index *index, const struct stat_compare *compared,
			 struct tree_status *status, struct error *err)
{
	auto_strv open = { 0 };

	strv_add_all(&open, strv_argv(&compared->suspects));
	strv_add_all(&open, strv_argv(&compared->strangers));
	if (has_flags(index) || !is_short(&open))
		return tree_status_read(git, scratch_index, tree_fd, status, err);
	VEC_EACH(entry, index)
		strv_add(S_ISREG(entry->mode) || S_ISLNK(entry->mode) ? &status->files
								      : &status->submodules,
			 entry->path);
	if (!open.len)
		return 0;
	/* This matches nothing. It makes git start at the top, as it does when given no path. */
	strv_add(&open, ".git");
	if (read_changes(git, strv_argv(&open), status, err) < 0)
		return -1;
	strv_sort(&status->changed);
	strv_sort(&status->ignored);
	return 0;
}

bool tree_status_ignores(const struct tree_status *status, const char *folder)
{
	if (path_holds_any(folder, &status->files) || path_holds_any(folder, &status->submodules) ||
	    path_holds_any(folder, &status->changed))
		return false;
	/* No rule names a folder that ignores its own content, as a Python environment does. */
	return path_within_any(folder, &status->ignored) ||
	       (path_holds_any(folder, &status->ignored) &&
		!path_within_any(folder, &status->changed));
}

void tree_status_free(struct tree_status *status)
{
	strv_free(&status->files);
	strv_free(&status->submodules);
	strv_free(&status->changed);
	strv_free(&status->ignored);
	strv_free(&status->flagged);
}
