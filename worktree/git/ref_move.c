#include "worktree/git/ref_move.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"
#include "worktree/git/refs_direct.h"

/* The new value, in refs/. Git passes over such a name. A lock that is a link to it is ours. */
#define DRAFT "sessions-draft.lock"

static bool has_value(const char *git_dir, const char *name, const struct oid *value)
{
	AUTO(refs) found = { 0 };

	if (!refs_direct_try_list(git_dir, ARGV(name), &found) || found.len > 1)
		return false;
	return oid_eq(refs_value(&found, name), value) && !(found.len && found.items->target);
}

static bool may_have_reflog(int dir, const char *name)
{
	auto_free char *path = path_join("logs", name);
	auto_error failure = { 0 };
	auto_close int log = fs_open_beneath(dir, path, O_PATH, &failure);

	return log >= 0 || failure.errnum != ENOENT;
}

static bool write_draft(int refs, const struct oid *value)
{
	auto_close int fd = openat(refs, DRAFT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	auto_free char *line = str_format("%s\n", value->hex);

	return fd >= 0 && fs_write_fd(fd, line, strlen(line)) == 0 && fsync(fd) == 0;
}

bool ref_move_try(const char *git_dir, const char *name, const struct oid *from,
		  const struct oid *to)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, git_dir, NULL);
	auto_free char *lock = str_format("%s.lock", path_basename(name));
	auto_free char *parent = path_dirname(name);

	if (dir < 0 || !ref_name_valid(name) || may_have_reflog(dir, name))
		return false;
	auto_close int refs = fs_open_beneath(dir, "refs", O_DIRECTORY, NULL);
	auto_close int folder = fs_mkdirs_beneath(dir, parent, 0777, NULL);
	if (refs < 0 || folder < 0)
		return false;
	bool is_locked = write_draft(refs, to) && linkat(refs, DRAFT, folder, lock, 0) == 0;
	bool is_moved = is_locked && has_value(git_dir, name, from) &&
			renameat(folder, lock, folder, path_basename(name)) == 0;
	if (is_locked && !is_moved)
		unlinkat(folder, lock, 0);
	unlinkat(refs, DRAFT, 0);
	return is_moved;
}

struct recovery {
	struct walker walker;
	struct stat draft;
};

static enum walk_step delete_our_lock(struct walker *self, const struct walk_entry *entry,
				      UNUSED struct error *err)
{
	const struct recovery *recovery = CONTAINER_OF(self, struct recovery, walker);

	if (entry->stat.stx_ino == recovery->draft.st_ino && str_ends(entry->name, ".lock") &&
	    !str_eq(entry->path, DRAFT))
		unlinkat(entry->dir_fd, entry->name, 0);
	return WALK_ON;
}

void ref_move_recover(const char *git_dir)
{
	struct recovery recovery = { .walker = { .visit = delete_our_lock,
						 .skip_unreadable = true } };
	auto_close int dir = fs_open_dir(AT_FDCWD, git_dir, NULL);
	auto_close int refs = dir < 0 ? -1 : fs_open_beneath(dir, "refs", O_DIRECTORY, NULL);

	if (refs >= 0 && fstatat(refs, DRAFT, &recovery.draft, AT_SYMLINK_NOFOLLOW) == 0 &&
	    walk(refs, &recovery.walker, NULL) == 0)
		unlinkat(refs, DRAFT, 0);
}
