/* A list of paths with their modes and objects, such as a tree or an index holds. */
#pragma once

#include "worktree/git/index.h"
#include "worktree/git/oid.h"

enum { MODE_FILE = 0100644, MODE_PROGRAM = 0100755, MODE_LINK = 0120000, MODE_GITLINK = 0160000 };

struct entry {
	char *path;
	uint32_t mode;
	uint8_t hash[INDEX_MAX_HASH_BYTES]; /* padded with zeros */
	struct index_stat stat;             /* zero unless it was read from a file */
};

struct entries {
	struct entry *items;
	size_t len, cap;
};

/* Add a copy. The result is valid until the next is added. */
struct entry *entries_add(struct entries *list, const char *path, uint32_t mode,
			  const uint8_t *hash, size_t hash_bytes);
void entries_sort(struct entries *list);
const struct entry *entries_find(const struct entries *sorted, const char *path);
/* Whether both are there, with the same mode and object. */
bool entry_same(const struct entry *a, const struct entry *b);
/* An index that borrows from the sorted list, with its cache tree. Free it with index_free. */
void entries_as_index(const struct entries *sorted, size_t hash_bytes, struct index *index);
void entries_free(struct entries *list);
