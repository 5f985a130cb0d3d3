#include "worktree/checkout/partial.h"

#include <fnmatch.h>
#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/private/confined_git.h"
#include "worktree/private/pool.h"
#include "worktree/private/sparse.h"

bool partial_is_set_up(const struct git_settings *settings)
{
	VEC_EACH(setting, settings)
		if (fnmatch("remote.*.promisor", setting->key, 0) == 0 ||
		    str_eq(setting->key, "extensions.partialclone"))
			return true;
	return false;
}

static int list_missing(const struct workspace *space, const char *filter, struct oids *missing,
			struct error *err)
{
	AUTO(git) host = git_on_host(space->common_dir);
	auto_buf out = { 0 };

	if (git_run(&host, err,
		    .args = ARGV("rev-list", "--objects", "--no-walk", "--no-object-names", filter,
				 "--missing=print", space->base_commit, "--"),
		    .out = &out) < 0)
		return -1;
	char *cursor = out.data;
	for (const char *line; (line = str_next(&cursor, '\n'));)
		if (*line == '?')
			oids_parse(missing, line + 1);
	oids_sort(missing);
	return 0;
}

/* To pack them, git first gets them all in one request, from whichever remote has promised them. */
static int download(const struct workspace *space, const struct repo *repo,
		    const struct oids *missing, struct error *err)
{
	auto_close int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	auto_buf names = { 0 };
	AUTO(git) git = { 0 };

	if (!missing->len)
		return 0;
	if (!repo) {
		error_set(err, ERROR_FAILURE, "this partial clone lacks some of the files of %.12s",
			  space->base_commit);
		return err_hint(err, "Add --fetch to download them.");
	}
	oids_format(missing, "", &names);
	repo_git_for_remotes(repo, &git);
	if (git_run(&git, err, .args = ARGV("pack-objects", "--quiet", "--window=0", "--stdout"),
		    .input = &names, .output_fd = &null, .timeout_ms = PROC_NO_TIMEOUT) < 0)
		return err_wrap(err, "cannot download the files of %.12s", space->base_commit);
	return pool_top_up(space->pool, space->common_dir, err);
}

/* The tree is still empty, so applying the patterns only marks the scratch index. */
static int keep_only_needed(const struct workspace *space, struct oids *blobs, struct error *err)
{
	AUTO(oids) missing = *blobs;
	AUTO(confined_git) confined = { 0 };
	auto_buf out = { 0 };
	size_t offset = 0;
	int status = 0;

	*blobs = (struct oids){ 0 };
	if (confined_git_open(&confined, space, NULL, SANDBOX_READ, err) < 0)
		return -1;
	const char *const *env = ARGV(confined.scratch_index);
	/* Git refuses to apply patterns that are turned off, and then all is needed. */
	if (git_run(&confined.git, err, .args = ARGV("read-tree", "HEAD"), .env = env) < 0 ||
	    git_run(&confined.git, err, .args = ARGV("sparse-checkout", "reapply"), .env = env,
		    .status = &status) < 0 ||
	    git_run(&confined.git, err, .args = ARGV("ls-files", "-t", "--stage", "-z"), .env = env,
		    .out = &out) < 0)
		return -1;
	for (const char *line; (line = buf_next_record(&out, &offset));) {
		struct oid blob;

		if (*line == 'H' && strlen(line) > strlen("H 100644 ") &&
		    oid_parse(&blob, line + strlen("H 100644 ")) && oids_search(&missing, &blob))
			oids_add(blobs, &blob);
	}
	oids_sort(blobs);
	return 0;
}

int partial_provide(const struct workspace *space, const struct repo *repo, struct error *err)
{
	AUTO(oids) trees = { 0 };
	AUTO(oids) blobs = { 0 };

	/* A tree arrives with all the trees below it. */
	if (list_missing(space, "--filter=blob:none", &trees, err) < 0 ||
	    download(space, repo, &trees, err) < 0 ||
	    list_missing(space, "--no-filter", &blobs, err) < 0)
		return -1;
	if (blobs.len && fs_has(space->private_git_dir, SPARSE_PATTERNS) &&
	    keep_only_needed(space, &blobs, err) < 0)
		return -1;
	return download(space, repo, &blobs, err);
}
