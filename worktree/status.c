#include "worktree/status.h"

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

static int read_changes(const struct git *git, struct tree_status *status, struct error *err)
{
	enum {
		PATH_COLUMN = 3
	};
	auto_buf out = { 0 };
	size_t offset = 0;

	/* What is inside a submodule is checked as a repository of its own. */
	if (git_run(git, err,
		    .args = ARGV(THOROUGH, "status", "--porcelain", "-z", "--no-renames",
				 "--no-branch", "--untracked-files=normal", "--ignored=matching",
				 "--ignore-submodules=dirty"),
		    .out = &out, .strict = true) < 0)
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
	    read_changes(git, status, err) < 0 ||
	    check_unwatched(git, scratch_index, &unwatched, &status->changed, err) < 0)
		return -1;
	strv_sort(&status->files);
	strv_sort(&status->submodules);
	strv_sort(&status->changed);
	strv_sort(&status->ignored);
	strv_sort(&status->flagged);
	return 0;
}

/* Whether any of a sorted list of paths lies below `folder`. */
static bool holds_any(const char *folder, const struct strv *sorted)
{
	auto_free char *prefix = str_format("%s/", folder);
	size_t low = 0;

	for (size_t high = sorted->len; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(sorted->items[middle], prefix) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low < sorted->len && str_starts(sorted->items[low], prefix);
}

bool tree_status_ignores(const struct tree_status *status, const char *folder)
{
	if (holds_any(folder, &status->files) || holds_any(folder, &status->submodules) ||
	    holds_any(folder, &status->changed))
		return false;
	/* No rule names a folder that ignores its own content, as a Python environment does. */
	return path_within_any(folder, &status->ignored) ||
	       (holds_any(folder, &status->ignored) && !path_within_any(folder, &status->changed));
}

void tree_status_free(struct tree_status *status)
{
	strv_free(&status->files);
	strv_free(&status->submodules);
	strv_free(&status->changed);
	strv_free(&status->ignored);
	strv_free(&status->flagged);
}
