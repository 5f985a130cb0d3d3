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
#include "worktree/git/refs_changed.h"
#include "worktree/git/refs_direct.h"
#include "worktree/private/copied_refs.h"
#include "worktree/private/lfs.h"
#include "worktree/sync/sync_base.h"

enum {
	FINGERPRINT_LIMIT = 64 * 1024 * 1024,
};

/* An index matters only to a sync that moves a ref, or that ends on hold. */
static const char *const unread[] = { "objects", "hooks",       "index", "modules",
				      "refs",    "packed-refs", NULL };
static const char *const unread_on_host[] = { "index", "modules", "HEAD", "logs", NULL };
/* Other sessions write here all the time. */
static const char *const never_copied[] = { "refs/sessions", "refs/sandboxes", NULL };

struct reader {
	struct walker walker;
	struct buf *fingerprint;
	struct timespec began; /* on the clock that files get their times from */
	const char *const *skipped;
	bool enters_no_folder;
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
	return reader->enters_no_folder ? WALK_SKIP : WALK_ON;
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

/* What an exchange writes itself goes by content, so that it need not be followed by another. */
static enum walk_step add_content(struct walker *self, const struct walk_entry *entry,
				  struct error *err)
{
	struct reader *reader = CONTAINER_OF(self, struct reader, walker);

	buf_add_record(reader->fingerprint, entry->path);
	if (S_ISDIR(entry->stat.stx_mode))
		return WALK_ON;
	if (fs_read_beneath(entry->dir_fd, entry->name, FINGERPRINT_LIMIT, reader->fingerprint,
			    err) < 0)
		return WALK_FAIL;
	buf_add_char(reader->fingerprint, '\0');
	return WALK_ON;
}

static bool add_written(const struct workspace *space, struct buf *record)
{
	struct reader reader = { .walker = { .visit = add_content, .types_only = true },
				 .fingerprint = record };
	auto_free char *durable = path_join(space->common_dir, space->durable);
	auto_free char *branch = path_join(workspace_host_side_refs(space), space->branch);
	auto_free char *branches = path_dirname(branch);

	return add(&reader, space->dir, ARGV("agreed", "hold"), NULL) &&
	       add(&reader, space->link, ARGV("HEAD"), NULL) && add(&reader, durable, NULL, NULL) &&
	       add(&reader, branches, ARGV(path_basename(branch)), NULL);
}

/* Whether the host's side is where the last exchange left it, and the user has not moved it since.
 */
static bool is_as_agreed(const struct workspace *space)
{
	AUTO(git) host = git_on_host_side(workspace_host_side_refs(space), space->link);
	auto_free char *hold = sync_base_hold(space);
	AUTO(sync_base) agreed = { 0 };
	AUTO(git_head) head = { 0 };

	return !hold && sync_base_load(space, &agreed, NULL) == 0 &&
	       refs_direct_head(&host, space->link, &head, NULL) == 0 &&
	       str_eq(head.ref, agreed.host.ref) && oid_eq(&head.oid, &agreed.host.oid);
}

/* One that is off the session's branch follows another, or waits for a tree to give that one up. */
static bool add_host_side(struct reader *reader, const struct workspace *space)
{
	AUTO(sync_base) agreed = { 0 };

	if (!add(reader, space->link, NULL, unread_on_host) ||
	    sync_base_load(space, &agreed, NULL) < 0)
		return false;
	return str_eq(agreed.host.ref, space->branch) ||
	       add(reader, space->common_dir, ARGV("refs", "worktrees"), never_copied);
}

/* By what differs from the copies, so that following the host does not call for an exchange. */
static bool add_own_refs(struct reader *reader, const struct workspace *space)
{
	auto_buf copies = { 0 };

	/* No comparison can read that form of storage, which the files' times stand for. */
	if (fs_has(space->private_git_dir, "reftable"))
		return add(reader, space->dir, ARGV("copied-refs"), NULL);
	return copied_refs_read(space, &copies, NULL) == 0 &&
	       refs_describe_changes(space->private_git_dir, &copies, reader->fingerprint);
}

static bool add_exchanged(struct reader *reader, const struct workspace *space)
{
	auto_free char *packs = path_join(space->common_dir, "objects/pack");
	auto_free char *lfs = path_join(space->common_dir, LFS_OBJECTS);

	/* With this file, git looks for the refs in another folder. */
	return !fs_has(space->private_git_dir, "commondir") &&
	       add(reader, space->private_git_dir, NULL, unread) && add_own_refs(reader, space) &&
	       add(reader, space->common_dir,
		   ARGV("HEAD", "config", "shallow", "packed-refs", "reftable"), NULL) &&
	       add(reader, packs, NULL, NULL) && add(reader, lfs, NULL, NULL) &&
	       (!space->linked || add_host_side(reader, space));
}

/* Objects can come with no ref, as from `git fetch URL`. Each changes the times of its folder. */
static bool add_followed(struct reader *reader, const struct workspace *space)
{
	auto_free char *objects = path_join(space->common_dir, "objects");

	if (!add(reader, space->dir, ARGV("copied-refs"), NULL) ||
	    !add(reader, space->common_dir, ARGV("refs"), never_copied))
		return false;
	reader->enters_no_folder = true;
	return add(reader, objects, NULL, NULL);
}

void sync_fingerprint_take(const struct workspace *space, struct sync_fingerprint *fingerprint)
{
	struct reader reader = { .walker.visit = visit, .fingerprint = &fingerprint->files };

	buf_free(&fingerprint->files);
	clock_gettime(CLOCK_REALTIME_COARSE, &reader.began);
	if (!(fingerprint->half == SYNC_EXCHANGE ? add_exchanged : add_followed)(&reader, space))
		buf_free(&fingerprint->files);
}

static char *record_path(const struct workspace *space, enum sync_half half)
{
	return path_join(space->dir, half == SYNC_EXCHANGE ? "synced" : "followed");
}

static bool is_published(const struct workspace *space, const struct sync_fingerprint *fingerprint)
{
	return space->linked && fingerprint->half == SYNC_EXCHANGE;
}

static bool make_record(const struct workspace *space, const struct sync_fingerprint *fingerprint,
			struct buf *record)
{
	if (!fingerprint->files.len)
		return false;
	buf_add(record, fingerprint->files.data, fingerprint->files.len);
	return !is_published(space, fingerprint) || add_written(space, record);
}

bool sync_fingerprint_is_recorded(const struct workspace *space,
				  const struct sync_fingerprint *fingerprint)
{
	auto_free char *path = record_path(space, fingerprint->half);
	auto_buf recorded = { 0 };
	auto_buf now = { 0 };

	return make_record(space, fingerprint, &now) &&
	       fs_read(AT_FDCWD, path, now.len, &recorded, NULL) == 0 && recorded.len == now.len &&
	       memcmp(recorded.data, now.data, now.len) == 0;
}

void sync_fingerprint_record(const struct workspace *space,
			     const struct sync_fingerprint *fingerprint)
{
	auto_free char *path = record_path(space, fingerprint->half);
	auto_buf record = { 0 };

	unlink(path);
	if (make_record(space, fingerprint, &record) &&
	    (!is_published(space, fingerprint) || is_as_agreed(space)))
		fs_create(AT_FDCWD, path, record.data, record.len, 0600, NULL);
}

void sync_fingerprint_free(struct sync_fingerprint *fingerprint)
{
	buf_free(&fingerprint->files);
}
