#include "worktree/checkpoint/entries.h"

#include <string.h>

#include "base/str.h"
#include "worktree/git/index_write.h"

struct entry *entries_add(struct entries *list, const char *path, uint32_t mode,
			  const uint8_t *hash, size_t hash_bytes)
{
	struct entry *entry = VEC_PUSH(list);

	*entry = (struct entry){ .path = str_dup(path), .mode = mode };
	memcpy(entry->hash, hash, hash_bytes);
	return entry;
}

static int by_path(const void *left, const void *right)
{
	return strcmp(((const struct entry *)left)->path, ((const struct entry *)right)->path);
}

void entries_sort(struct entries *list)
{
	if (list->len)
		qsort(list->items, list->len, sizeof(*list->items), by_path);
}

const struct entry *entries_find(const struct entries *sorted, const char *path)
{
	const struct entry key = { .path = (char *)path };

	return sorted->len ? bsearch(&key, sorted->items, sorted->len, sizeof(key), by_path) : NULL;
}

bool entry_same(const struct entry *a, const struct entry *b)
{
	return a && b && a->mode == b->mode && memcmp(a->hash, b->hash, sizeof(a->hash)) == 0;
}

void entries_as_index(const struct entries *sorted, size_t hash_bytes, struct index *index)
{
	index->hash_bytes = hash_bytes;
	VEC_EACH(entry, sorted)
		*VEC_PUSH(index) = (struct index_entry){ .path = entry->path,
							 .hash = entry->hash,
							 .stat = entry->stat,
							 .mode = entry->mode };
	record_cache_tree(index);
}

void entries_free(struct entries *list)
{
	VEC_EACH(entry, list)
		free(entry->path);
	VEC_FREE(list);
}
