/*
 * Reads git's index file, versions 2 to 4. The bytes may be an agent's, so every length is checked.
 * The checksum is not: what is wrong in here can at worst make files look changed or unchanged,
 * which whoever could write the index can do anyway.
 */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#include "base/buf.h"
#include "base/error.h"

enum {
	INDEX_MAX_HASH_BYTES = 32,
	INDEX_MAX_BYTES = 1024 * 1024 * 1024,
};

/* What git remembers of a file, each field cut to 32 bits as git cuts it. */
struct index_stat {
	uint32_t ctime_sec, ctime_nsec, mtime_sec, mtime_nsec;
	uint32_t dev, ino, uid, gid, size;
};

struct index_entry {
	const char *path;    /* the index owns it */
	const uint8_t *hash; /* likewise: hash_bytes of them */
	struct index_stat stat;
	uint32_t mode; /* 0100644, 0100755, 0120000 or 0160000 */
	uint8_t stage; /* not 0 in a conflict */
	bool assume_unchanged, skip_worktree, intent_to_add;
};

/* Entries are sorted by path, byte for byte, and then by stage. Start it zeroed. */
struct index {
	struct index_entry *items;
	size_t len, cap;
	size_t hash_bytes;
	struct statx_timestamp written_at; /* zero unless it was read from a file */
	struct buf cache_tree;             /* the content of the TREE extension, if there is one */
	struct buf bytes, paths;
};

/*
 * Takes over `bytes`. Fails on a split or sparse index, and on any other that needs an extension to
 * be understood: the caller then asks git.
 */
int index_parse(struct index *index, struct buf *bytes, size_t hash_bytes, struct error *err);
/* The same for the file "index" in the open folder, reached through no link. */
int index_read(struct index *index, int git_dir_fd, size_t hash_bytes, struct error *err);
int index_read_named(struct index *index, int dir_fd, const char *name, size_t hash_bytes,
		     struct error *err);
void index_free(struct index *index);

/* The first entry whose path does not sort before `path`; `len` if there is none. */
size_t index_seek(const struct index *index, const char *path);
/* The entry of stage 0 at `path`, or NULL. */
const struct index_entry *index_find(const struct index *index, const char *path);
/* Whether any entry lies below the folder `path`. */
bool index_has_folder(const struct index *index, const char *path);

/* The tree that the entries make, if the cache tree still vouches for all of them; else NULL. */
const uint8_t *index_tree_hash(const struct index *index);

struct index_stat index_stat_of(const struct statx *stat);
/*
 * Whether a file with this status is surely as it was when the entry was made. It is stricter than
 * git: nanoseconds and the change time always count, and a file that was modified no earlier than
 * the index was written proves nothing.
 */
bool index_entry_is_fresh(const struct index *index, const struct index_entry *entry,
			  const struct statx *stat);
