#include "worktree/sync/sync_fingerprint.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"
#include "worktree/private/lfs.h"
#include "worktree/sync/sync_base.h"

enum {
	FINGERPRINT_LIMIT = 64 * 1024 * 1024,
};

/* An index matters only to a sync that moves a ref, or that ends on hold. */
static const char *const unread[] = { "objects", "hooks", "index", "modules", NULL };
/* Other sessions write here all the time. */
static const char *const never_copied[] = { "refs/sessions", "refs/sandboxes", NULL };

struct reader {
	struct walker walker;
	struct buf *fingerprint;
	struct timespec began; /* on the clock that files get their times from */
	const char *const *skipped;
};

static enum walk_step visit(struct walker *self, const struct walk_entry *entry, struct error *err)
{
	struct reader *reader = CONTAINER_OF(self, struct reader, walker);
	const struct statx *st = &entry->stat;
	const uint64_t facts[] = { st->stx_ino,           st->stx_mode,
				   st->stx_size,          (uint64_t)st->stx_ctime.tv_sec,
				   st->stx_ctime.tv_nsec, (uint64_t)st->stx_mtime.tv_sec,
				   st->stx_mtime.tv_nsec };

	if (reader->skipped && str_in(entry->path, reader->skipped))
		return WALK_SKIP;
	if (S_ISLNK(st->stx_mode) || entry->is_mount || !(st->stx_mask & STATX_CTIME) ||
	    !clock_has_settled((struct timespec){ st->stx_ctime.tv_sec, st->stx_ctime.tv_nsec },
			       reader->began) ||
	    reader->fingerprint->len > FINGERPRINT_LIMIT)
		return err_set(err, "'%s' has no fingerprint", entry->path);
	buf_add_record(reader->fingerprint, entry->path);
	buf_add(reader->fingerprint, facts, sizeof(facts));
	return WALK_ON;
}

/* Those of `names` that are in the folder, or without `names` all that it holds. */
static bool add(struct reader *reader, const char *folder, const char *const *names,
		const char *const *skipped)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, folder, NULL);

	if (dir < 0)
		return errno == ENOENT || errno == ENOTDIR;
	buf_add_record(reader->fingerprint, folder);
	reader->skipped = skipped;
	if (!names)
		return walk(dir, &reader->walker, NULL) == 0;
	for (; *names; names++)
		if (walk_named(dir, *names, &reader->walker, NULL) < 0)
			return false;
	return true;
}

/* A host side that is off the session's branch may be waiting for another tree to give it up. */
static bool is_on_branch(const struct workspace *space)
{
	AUTO(sync_base) agreed = { 0 };

	return sync_base_load(space, &agreed, NULL) == 0 && str_eq(agreed.host.ref, space->branch);
}

static bool add_published(struct reader *reader, const struct workspace *space)
{
	auto_free char *durable = path_join(space->common_dir, space->durable);

	return add(reader, space->link, NULL, unread) && add(reader, durable, NULL, NULL) &&
	       (is_on_branch(space) || add(reader, space->common_dir, ARGV("worktrees"), NULL));
}

void sync_fingerprint_take(const struct workspace *space, struct buf *fingerprint)
{
	struct reader reader = { .walker.visit = visit, .fingerprint = fingerprint };
	/* With this file, git looks for the refs in another folder. */
	auto_free char *packs = path_join(space->common_dir, "objects/pack");
	auto_free char *lfs = path_join(space->common_dir, LFS_OBJECTS);

	clock_gettime(CLOCK_REALTIME_COARSE, &reader.began);
	if (fs_has(space->private_git_dir, "commondir") ||
	    !add(&reader, space->private_git_dir, NULL, unread) ||
	    !add(&reader, space->dir, ARGV("agreed", "copied-refs", "hold"), NULL) ||
	    !add(&reader, space->common_dir,
		 ARGV("HEAD", "config", "shallow", "packed-refs", "refs", "reftable"),
		 never_copied) ||
	    !add(&reader, packs, NULL, NULL) || !add(&reader, lfs, NULL, NULL) ||
	    (space->linked && !add_published(&reader, space)))
		buf_free(fingerprint);
}

static char *record_path(const struct workspace *space)
{
	return path_join(space->dir, "synced");
}

bool sync_fingerprint_is_recorded(const struct workspace *space, const struct buf *fingerprint)
{
	auto_free char *path = record_path(space);
	auto_buf record = { 0 };

	return fingerprint->len && fs_read(AT_FDCWD, path, fingerprint->len, &record, NULL) == 0 &&
	       record.len == fingerprint->len &&
	       memcmp(record.data, fingerprint->data, fingerprint->len) == 0;
}

void sync_fingerprint_record(const struct workspace *space, const struct buf *fingerprint)
{
	auto_free char *path = record_path(space);

	unlink(path);
	if (fingerprint->len)
		fs_create(AT_FDCWD, path, fingerprint->data, fingerprint->len, 0600, NULL);
}
