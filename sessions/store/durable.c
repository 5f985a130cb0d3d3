#include "sessions/store/durable.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/flush.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/store/locks.h"
#include "worktree/checkout/written.h"
#include "worktree/private/link.h"
#include "worktree/private/submodule.h"
#include "worktree/warm/warm.h"

#define UNFLUSHED "unflushed"

enum {
	/* Of the record of written files: about as many as can be flushed one by one. */
	SMALL_TREE_BYTES = FLUSH_MAX_FILES * 80
};

static char *marker_path(const char *store_root, int64_t id)
{
	return str_format("%s/" UNFLUSHED "/%lld", store_root, (long long)id);
}

static bool is_small(const struct workspace *space)
{
	auto_free char *path = path_join(space->dir, WRITTEN);
	struct stat st;

	return stat(path, &st) < 0 || st.st_size <= SMALL_TREE_BYTES;
}

/* An earlier process for the same session deletes its file before it lets go. */
static int lock_marker(const char *path)
{
	for (;;) {
		auto_close int marker = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
		struct stat st;

		if (marker < 0 || flock(marker, LOCK_EX) < 0 || fstat(marker, &st) < 0)
			return -1;
		if (st.st_nlink)
			return fd_steal(&marker);
	}
}

static int flush_in_background(const struct store *store, const struct session *session,
			       struct error *err)
{
	auto_free char *path = marker_path(store->root, session->row.id);
	auto_free char *folder = path_dirname(path);
	auto_close int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (fs_mkdirs(AT_FDCWD, folder, 0700, err) < 0)
		return -1;
	auto_close int marker = lock_marker(path);
	if (null < 0 || marker < 0)
		return err_sys(err, "cannot create '%s'", path);
	if (flush_parent(path, err) < 0)
		return -1;
	/* If it does not start, the next command does its work. */
	store_start_daemon(store, session->row.id, DURABLE_COMMAND,
			   (const int[]){ marker, null, null }, NULL);
	return 0;
}

int durable_begin(const struct store *store, const struct session *session, enum tree_origin origin,
		  struct error *err)
{
	const struct workspace *space = &session->space;
	auto_free char *submodules = path_join(space->dir, SUBMODULES);
	auto_free char *dot_git = path_join(space->tree, ".git");

	if (space->direct)
		return flush_path(space->dir, err);
	if (flush_path(space->private_git_dir, err) < 0 || flush_path(submodules, err) < 0 ||
	    flush_path(dot_git, err) < 0 || flush_parent(space->tree, err) < 0 ||
	    link_flush(space, err) < 0)
		return -1;
	if ((origin != TREE_WARM && is_small(space)) || fs_exists(AT_FDCWD, submodules))
		return flush_path(space->tree, err);
	return origin == TREE_SPARE ? 0 : flush_in_background(store, session, err);
}

static int flush_and_unmark(int marker, const char *path, struct error *err)
{
	if (syncfs(marker) < 0)
		return err_sys(err, "cannot write the store's files");
	unlink(path);
	return 0;
}

int durable_finish(const char *store_root, int64_t id, struct error *err)
{
	auto_free char *path = marker_path(store_root, id);

	return flush_and_unmark(STDIN_FILENO, path, err);
}

static int mend(struct store *store, int64_t id, struct error *err)
{
	auto_free char *path = marker_path(store->root, id);
	auto_close int marker = open(path, O_RDONLY | O_CLOEXEC);
	AUTO(sessions) found = { 0 };
	AUTO(lock) change = { 0 };
	size_t mended = 0;

	/* In this order, since the background process deletes the file before it lets go. */
	if (marker < 0 || flock(marker, LOCK_EX | LOCK_NB) < 0 || !fs_exists(AT_FDCWD, path) ||
	    !lock_take_if_free(&change, store, LOCK_CHANGE, id))
		return 0;
	if (sessions_load(store, &(struct session_filter){ .id = id }, &found, err) < 0 ||
	    (found.len && written_mend(&found.items->space, &mended, err) < 0))
		return -1;
	if (mended)
		store_note(store, "Wrote %zu files of '%s' again, which had not reached the disk.",
			   mended, found.items->row.name);
	if (found.len && fs_has(found.items->space.dir, WARM_RECORD))
		store_note(store,
			   "What was copied into '%s' from your checkout may not have reached the "
			   "disk. If the machine lost power, install and build it again.",
			   found.items->row.name);
	return flush_and_unmark(marker, path, err);
}

void durable_recover(struct store *store)
{
	AUTO(store_ids) ids = { 0 };

	store_list_ids(store, UNFLUSHED, &ids, NULL);
	VEC_EACH(id, &ids) {
		auto_error failure = { 0 };

		if (mend(store, *id, &failure) < 0)
			store_note(store,
				   "Session %lld may have files that a power cut damaged: %s",
				   (long long)*id, failure.message);
	}
}
