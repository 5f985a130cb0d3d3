#include "worktree/checkout/checkout.h"

#include <errno.h>
#include <unistd.h>

#include "base/erase.h"
#include "base/flush.h"
#include "base/fs.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/str.h"
#include "base/trace.h"
#include "worktree/checkout/convert.h"
#include "worktree/checkout/fill.h"
#include "worktree/checkout/written.h"
#include "worktree/files/searched.h"
#include "worktree/git/hash.h"
#include "worktree/git/index_write.h"
#include "worktree/git/listing.h"

/*
 * Git's parallel workers can garble a working-tree-encoding, write the bare blob, and exit with 0.
 * A split index could not be copied to the host side alone.
 */
#define SETTINGS "-c", "checkout.workers=1", "-c", "core.splitIndex=false"

struct checkout {
	const struct workspace *space;
	struct git host;
	struct async_task setup; /* finds `need` */
	enum convert_need need;
	struct index index;
	bool *settled;                /* for each entry: it is made, or left to git */
	struct buf converted;         /* the paths that are left to git */
	struct confined_git confined; /* open only if `need` is CONVERT_SOME */
};

static void checkout_free(struct checkout *checkout)
{
	confined_git_free(&checkout->confined);
	buf_free(&checkout->converted);
	free(STEAL(checkout->settled));
	index_free(&checkout->index);
	git_free(&checkout->host);
}

static void examine_setup(struct async_task *task)
{
	struct checkout *checkout = CONTAINER_OF(task, struct checkout, setup);

	checkout->need = convert_need_of_setup(checkout->space, &checkout->host);
}

static int examine(struct checkout *checkout, struct error *err)
{
	bool mentioned = false;

	checkout->host = git_on_host(checkout->space->common_dir);
	async_task_start(&checkout->setup);
	bool known = hash_load(err) == 0 &&
		     listing_read(&checkout->host, checkout->space->base_commit, &checkout->index,
				  err) == 0 &&
		     convert_is_mentioned(&checkout->host, &checkout->index, &mentioned, err) == 0;
	async_task_join(&checkout->setup);
	if (!known)
		return -1;
	if (checkout->need == CONVERT_ALL)
		return err_set(err, "git's settings change the checkout");
	if (mentioned)
		checkout->need = CONVERT_SOME;
	checkout->settled = mem_alloc(checkout->index.len + 1);
	return 0;
}

static int find_converted(struct checkout *checkout, struct error *err)
{
	auto_buf file = { 0 };

	record_format(&checkout->index, &file);
	if (index_write_file(&file, checkout->space->private_git_dir, err) < 0 ||
	    confined_git_open(&checkout->confined, checkout->space, NULL, SANDBOX_WRITE, err) < 0)
		return -1;
	return convert_find(&checkout->confined, &checkout->index, checkout->settled,
			    &checkout->converted, err);
}

/* All but the files that git converts. No filter runs, so a failure leaves only what we made. */
static int write_plain(struct checkout *checkout, int64_t *bytes, struct error *err)
{
	const struct workspace *space = checkout->space;
	auto_close int tree = fs_open_dir(AT_FDCWD, space->tree, err);
	auto_buf file = { 0 };

	if (tree < 0 || examine(checkout, err) < 0 ||
	    (checkout->need == CONVERT_SOME && find_converted(checkout, err) < 0) ||
	    fill_entries(space, tree, &checkout->host, &checkout->index, checkout->settled, bytes,
			 err) < 0)
		return -1;
	record_format(&checkout->index, &file);
	if (index_write_file(&file, space->private_git_dir, err) < 0 ||
	    written_save(space, &file, err) < 0)
		return -1;
	if (!space->session)
		searched_save_checkout(&checkout->index, space->dir, tree);
	return space->linked && !checkout->converted.len ? index_write_file(&file, space->link, err)
							 : 0;
}

static int start_afresh(const struct workspace *space, struct error *err)
{
	auto_close int tree = fs_open_dir(AT_FDCWD, space->tree, err);
	auto_free char *index = path_join(space->private_git_dir, "index");
	auto_strv names = { 0 };

	if (tree < 0 || fs_list(tree, &names, err) < 0)
		return -1;
	VEC_EACH(name, &names)
		if (!str_eq(*name, ".git") && erase(tree, *name, err) < 0)
			return -1;
	return unlink(index) < 0 && errno != ENOENT ? err_sys(err, "cannot delete '%s'", index) : 0;
}

/* With the times of the original, by which git tells the entries that it must look at again. */
int checkout_share_index(const struct workspace *space, struct error *err)
{
	if (!space->linked)
		return 0;
	auto_close int private_dir = fs_open_dir(AT_FDCWD, space->private_git_dir, err);
	auto_free char *to = path_join(space->link, "index");

	if (private_dir < 0)
		return -1;
	/* A filter has run in there, and may have left a link. */
	auto_close int plain = fs_open_beneath(private_dir, "index", O_RDONLY, err);
	return plain < 0 ? -1 : fs_copy(private_dir, "index", AT_FDCWD, to, err);
}

int checkout_update(const struct workspace *space, struct error *err)
{
	AUTO(confined_git) confined = { 0 };

	if (confined_git_open(&confined, space, NULL, SANDBOX_WRITE, err) < 0 ||
	    git_run(&confined.git, err,
		    .args = ARGV(SETTINGS, "read-tree", "--reset", "-u", "HEAD"),
		    .timeout_ms = PROC_NO_TIMEOUT) < 0)
		return -1;
	confined_git_free(&confined);
	return flush_path(space->tree, err) < 0 ? -1 : checkout_share_index(space, err);
}

int checkout_new(const struct workspace *space, int64_t *bytes, struct error *err)
{
	TRACE_STEP();
	AUTO(checkout) checkout = { .space = space, .setup.run = examine_setup };
	auto_strv converted = { 0 };
	auto_error reason = { 0 };

	/* Whatever stops us, git either copes with it, or refuses in its own words. */
	if (write_plain(&checkout, bytes, &reason) < 0) {
		trace("fallback: git makes the checkout: %s", reason.message);
		*bytes = -1;
		checkout_free(&checkout);
		return start_afresh(space, err) < 0 ? -1 : checkout_update(space, err);
	}
	if (!checkout.converted.len)
		return 0;
	*bytes = -1;
	if (checkout_paths(&checkout.confined, &checkout.converted, err) < 0)
		return -1;
	confined_git_free(&checkout.confined);
	strv_add_records(&converted, &checkout.converted);
	return flush_files(space->tree, &converted, err) < 0 ? -1
							     : checkout_share_index(space, err);
}

int checkout_paths(const struct confined_git *confined, const struct buf *paths, struct error *err)
{
	return git_run(&confined->git, err,
		       .args = ARGV(SETTINGS, "checkout-index", "--force", "-u", "-z", "--stdin"),
		       .input = paths, .timeout_ms = PROC_NO_TIMEOUT);
}
