#include "sessions/lifecycle/spares.h"

#include <linux/ioprio.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/erase.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/config/denied_paths.h"
#include "sessions/config/settings.h"
#include "sessions/store/locks.h"
#include "worktree/checkout/checkout.h"
#include "worktree/checkout/spare.h"
#include "worktree/files/size.h"
#include "worktree/private/filter_tools.h"

enum {
	/* The room, in trees, below which the disk is left to real sessions. */
	MIN_FREE_TREES = 4,
	LOWEST_PRIORITY = 19,
	LOWEST_DISK_PRIORITY = 7,
};

static char *spare_dir(const struct store *store, int64_t repo_id)
{
	return str_format("%s/spares/%lld", store->root, (long long)repo_id);
}

int spares_checkout(const struct store *store, const struct session *session, int64_t *bytes,
		    bool *taken, struct error *err)
{
	auto_free char *dir = spare_dir(store, session->row.repo_id);
	AUTO(lock) lock = { 0 };

	if (lock_take_if_free(&lock, store, LOCK_SPARE, session->row.repo_id) &&
	    spare_take(dir, &session->space, taken, bytes, err) < 0)
		return -1;
	lock_free(&lock);
	return *taken ? 0 : checkout_new(&session->space, bytes, err);
}

void spares_order(const struct store *store, const struct session *like)
{
	auto_close int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	/* Without a spare the next `new` is slower, and no less right. */
	if (null >= 0)
		store_start_daemon(store, like->row.id, SPARES_COMMAND,
				   (const int[]){ null, null, null }, NULL);
}

static bool has_room(const struct store *store, const struct session *like)
{
	struct statvfs disk;

	return statvfs(store->root, &disk) == 0 &&
	       disk.f_bavail / MIN_FREE_TREES > (uint64_t)like->row.size_bytes / disk.f_frsize;
}

/* Under LOCK_REPO, so that a pool that has just gone with its last session is not made again. */
static int seed(struct store *store, struct session *like, struct workspace *spare,
		struct error *err)
{
	auto_free char *dir = spare_dir(store, like->row.repo_id);
	AUTO(lock) repo = { 0 };

	if (lock_take(&repo, store, LOCK_REPO, like->row.repo_id, err) < 0 ||
	    session_load(store, like->row.id, like, err) < 0 ||
	    session_require_ready(like, err) < 0)
		return -1;
	spare_locate(spare, &like->space, dir);
	return spare_seed(spare, false, err) < 0 ? -1 : filter_tools_copy(&like->space, spare, err);
}

static int fill(const struct store *store, const struct session *like,
		const struct workspace *spare, struct error *err)
{
	AUTO(denied_paths) denied = { 0 };
	AUTO(config) config = { 0 };
	AUTO(warm) warm = { 0 };
	int64_t bytes = 0;

	if (checkout_new(spare, &bytes, err) < 0)
		return -1;
	if (session_settings(store, like, &config, NULL) == 0) {
		warm.warmth = config.warm;
		warm.denied = denied_paths_open(&denied, &config.sandbox, &like->space);
		warm_stage(spare, &warm);
	}
	return spare_finish(spare, bytes, err);
}

static bool is_wanted(const struct store *store, const struct session *like)
{
	AUTO(config) config = { 0 };

	return settings_load(store, like->row.repo_path, NULL, &config, NULL) < 0 || config.spare;
}

/* Where the kernel groups processes by terminal session, only the group's own priority counts. */
static void give_way(void)
{
	auto_close int group = open("/proc/self/autogroup", O_WRONLY | O_CLOEXEC);

	if (group >= 0)
		dprintf(group, "%d", LOWEST_PRIORITY);
	setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY);
	syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0,
		IOPRIO_PRIO_VALUE(IOPRIO_CLASS_BE, LOWEST_DISK_PRIORITY));
}

int spares_refill(struct store *store, int64_t id, struct error *err)
{
	AUTO(workspace) spare = { 0 };
	AUTO(session) like = { 0 };
	AUTO(lock) lock = { 0 };

	give_way();
	if (session_load(store, id, &like, err) < 0)
		return -1;
	auto_free char *dir = spare_dir(store, like.row.repo_id);
	if (like.space.direct || !lock_take_if_free(&lock, store, LOCK_SPARE, like.row.repo_id) ||
	    spare_is_ready(dir))
		return 0;
	if (erase(AT_FDCWD, dir, err) < 0)
		return -1;
	if (!has_room(store, &like))
		return 0;
	if (seed(store, &like, &spare, err) < 0 || fill(store, &like, &spare, err) < 0) {
		erase(AT_FDCWD, dir, NULL);
		return -1;
	}
	/* A `new` that came meanwhile, with the setting off, had to leave the spare to us. */
	lock_free(&lock);
	return is_wanted(store, &like) ? 0
				       : spares_drop(store, like.row.repo_id, &(int64_t){ 0 }, err);
}

static void list(const struct store *store, int64_t repo_id, struct store_ids *ids)
{
	if (repo_id)
		*VEC_PUSH(ids) = repo_id;
	else
		store_list_spares(store, ids, NULL);
}

int64_t spares_bytes(const struct store *store, int64_t repo_id)
{
	AUTO(store_ids) ids = { 0 };
	int64_t total = 0;

	list(store, repo_id, &ids);
	VEC_EACH(id, &ids) {
		auto_free char *dir = spare_dir(store, *id);

		total += size_unshared(AT_FDCWD, dir);
	}
	return total;
}

static bool is_useful(const char *dir)
{
	auto_free char *common_dir = spare_common_dir(dir);

	return common_dir && fs_is_dir(AT_FDCWD, common_dir);
}

int64_t spares_useless_bytes(const struct store *store)
{
	AUTO(store_ids) ids = { 0 };
	int64_t total = 0;

	list(store, 0, &ids);
	VEC_EACH(id, &ids) {
		auto_free char *dir = spare_dir(store, *id);

		if (!is_useful(dir) && !lock_is_held(store, LOCK_SPARE, *id))
			total += size_unshared(AT_FDCWD, dir);
	}
	return total;
}

static int drop(const struct store *store, int64_t repo_id, bool useful_too, int64_t *freed,
		struct error *err)
{
	AUTO(store_ids) ids = { 0 };

	list(store, repo_id, &ids);
	VEC_EACH(id, &ids) {
		auto_free char *dir = spare_dir(store, *id);
		auto_free char *ready = path_join(dir, "ready");
		AUTO(lock) lock = { 0 };

		if (!fs_exists(AT_FDCWD, dir) ||
		    !lock_take_if_free(&lock, store, LOCK_SPARE, *id) ||
		    (!useful_too && is_useful(dir)))
			continue;
		int64_t bytes = size_unshared(AT_FDCWD, dir);
		/* First, so that half of a tree is never taken for a spare. */
		if (erase(AT_FDCWD, ready, err) < 0 || fs_sync_dir(AT_FDCWD, dir, err) < 0 ||
		    erase(AT_FDCWD, dir, err) < 0)
			return err_wrap(err, "cannot drop the spare tree");
		*freed += bytes;
	}
	return 0;
}

int spares_drop(const struct store *store, int64_t repo_id, int64_t *freed, struct error *err)
{
	return drop(store, repo_id, true, freed, err);
}

int spares_drop_useless(const struct store *store, int64_t *freed, struct error *err)
{
	return drop(store, 0, false, freed, err);
}
