#include "worktree/sync/index_move.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/stamp.h"
#include "base/str.h"
#include "base/trace.h"
#include "worktree/git/hash.h"
#include "worktree/git/index_write.h"
#include "worktree/git/listing.h"

/* The new index, until it is in place. A lock that is a link to it is ours. */
#define DRAFT "index.sessions"

/* One path that differs. A side that lacks it has mode 0. */
struct change {
	const char *path;
	uint32_t old_mode, new_mode;
	struct oid old, new;
	uint8_t new_hash[INDEX_MAX_HASH_BYTES];
};

struct difference {
	struct change *items;
	size_t len, cap;
	struct oid tree; /* of the newer commit */
	struct buf output;
};

static void difference_free(struct difference *difference)
{
	VEC_FREE(difference);
	buf_free(&difference->output);
}

/* ":OLD_MODE NEW_MODE OLD NEW STATUS" */
static bool parse_change(char *line, struct change *change)
{
	auto_buf raw = { 0 };
	char *at = strchr(line, ':');

	if (!at || !change->path)
		return false;
	change->old_mode = (uint32_t)strtoul(at + 1, &at, 8);
	change->new_mode = (uint32_t)strtoul(at, &at, 8);
	const char *rest = *at ? oid_parse(&change->old, at + 1) : NULL;
	if (!rest || !*rest || !oid_parse(&change->new, rest + 1))
		return false;
	hash_from_oid(&change->new, &raw);
	memcpy(change->new_hash, raw.data, raw.len);
	return names_are_ordinary(change->path, S_ISLNK(change->new_mode));
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct change *)a)->path, ((const struct change *)b)->path);
}

static bool difference_read(struct difference *difference, const struct git *host,
			    const char *git_dir, const struct oid *from, const struct oid *to)
{
	auto_free char *no_index = str_format("GIT_INDEX_FILE=%s/index.absent", git_dir);
	struct buf *output = &difference->output;
	auto_buf pair = { 0 };
	size_t offset = 0;

	buf_format(&pair, "%s %s\n", to->hex, from->hex);
	if (git_run(host, NULL,
		    .args = ARGV("diff-tree", "--stdin", "--always", "--format=%T", "-r", "--raw",
				 "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none"),
		    .env = ARGV(no_index), .input = &pair, .out = output) < 0 ||
	    !oid_parse(&difference->tree, str_or(buf_next_record(output, &offset), "")))
		return false;
	for (char *line; (line = buf_next_record(output, &offset)) && !str_eq(line, "\n");) {
		struct change *change = VEC_PUSH(difference);

		change->path = buf_next_record(output, &offset);
		if (!parse_change(line, change))
			return false;
	}
	if (difference->len)
		qsort(difference->items, difference->len, sizeof(struct change), compare_paths);
	return true;
}

static bool is_old_side(const struct index *index, const struct index_entry *entry,
			const struct change *change)
{
	if (!entry)
		return !change->old_mode;
	struct oid staged = hash_to_oid(entry->hash, index->hash_bytes);
	return entry->mode == change->old_mode && oid_eq(&staged, &change->old);
}

/* `moved` points into the other two. */
static bool apply(const struct index *index, const struct difference *difference,
		  struct index *moved)
{
	size_t next = 0;

	VEC_EACH(change, difference) {
		const struct index_entry *entry = index_find(index, change->path);

		if (!is_old_side(index, entry, change))
			return false;
		for (size_t end = index_seek(index, change->path); next < end; next++)
			*VEC_PUSH(moved) = index->items[next];
		next += entry != NULL;
		if (change->new_mode)
			*VEC_PUSH(moved) = (struct index_entry){ .path = change->path,
								 .hash = change->new_hash,
								 .mode = change->new_mode };
	}
	for (; next < index->len; next++)
		*VEC_PUSH(moved) = index->items[next];
	record_cache_tree(moved);
	struct oid tree = hash_to_oid(index_tree_hash(moved), moved->hash_bytes);
	return oid_eq(&tree, &difference->tree);
}

/* Whether record_format would keep all that it says. */
static bool is_plain(const struct index *index)
{
	VEC_EACH(entry, index)
		if (entry->stage || entry->assume_unchanged || entry->skip_worktree ||
		    entry->intent_to_add)
			return false;
	return !index->paths.len;
}

/* With the old one's time, by which git tells the entries whose status proves nothing. */
static bool write_draft(int dir, const struct index *moved)
{
	auto_close int fd = openat(dir, DRAFT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	auto_buf file = { 0 };
	struct stat old;

	record_format(moved, &file);
	return fd >= 0 && fstatat(dir, "index", &old, 0) == 0 &&
	       fs_write_fd(fd, file.data, file.len) == 0 && fchmod(fd, old.st_mode & 0777) == 0 &&
	       futimens(fd, (struct timespec[]){ old.st_atim, old.st_mtim }) == 0 && fsync(fd) == 0;
}

static void discard_draft(int dir)
{
	struct stamp draft = stamp_of(dir, DRAFT);
	struct stamp lock = stamp_of(dir, "index.lock");

	if (stamp_eq(&draft, &lock))
		unlinkat(dir, "index.lock", 0);
	unlinkat(dir, DRAFT, 0);
}

static bool put_in_place(int dir, const struct stamp *was_read)
{
	if (linkat(dir, DRAFT, dir, "index.lock", 0) < 0)
		return false;
	struct stamp now = stamp_of(dir, "index");
	return stamp_eq(was_read, &now) && renameat(dir, "index.lock", dir, "index") == 0;
}

bool index_move_quickly(const struct git *host, const char *git_dir, const struct oid *from,
			const struct oid *to)
{
	TRACE_STEP();
	auto_close int dir = fs_open_dir(AT_FDCWD, git_dir, NULL);
	AUTO(index) moved = { .hash_bytes = strlen(to->hex) / 2 };
	AUTO(difference) difference = { 0 };
	AUTO(index) index = { 0 };

	if (dir < 0)
		return false;
	discard_draft(dir);
	/* Held open, so that a newer index cannot get its inode. */
	auto_close int held = fs_open_beneath(dir, "index", O_RDONLY, NULL);
	struct stamp was_read = stamp_of(held, "");
	bool is_moved = index_read(&index, dir, moved.hash_bytes, NULL) == 0 && is_plain(&index) &&
			hash_load(NULL) == 0 &&
			difference_read(&difference, host, git_dir, from, to) &&
			apply(&index, &difference, &moved) && write_draft(dir, &moved) &&
			put_in_place(dir, &was_read);
	discard_draft(dir);
	if (!is_moved)
		trace("fallback: git moves the index, which is locked, unusual or has changes "
		      "staged");
	return is_moved;
}
