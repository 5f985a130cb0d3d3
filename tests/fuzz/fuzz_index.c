#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "worktree/git/hash.h"
#include "worktree/git/index_write.h"
#include "worktree/git/listing.h"

static void check_rewritten(struct index *index)
{
	AUTO(index) again = { 0 };
	auto_buf file = { 0 };

	record_cache_tree(index);
	record_format(index, &file);
	REQUIRE(index_parse(&again, &file, index->hash_bytes, NULL) == 0);
	REQUIRE(again.len == index->len && index_tree_hash(&again));
	for (size_t i = 0; i < again.len; i++) {
		const struct index_entry *a = &index->items[i];
		const struct index_entry *b = &again.items[i];

		REQUIRE(str_eq(a->path, b->path) && a->mode == b->mode);
		REQUIRE(memcmp(a->hash, b->hash, index->hash_bytes) == 0);
		REQUIRE(memcmp(&a->stat, &b->stat, sizeof(a->stat)) == 0);
	}
}

static void check(const uint8_t *data, size_t size, size_t hash_bytes)
{
	AUTO(index) index = { 0 };
	auto_buf bytes = { 0 };
	bool ordinary = true;

	buf_add(&bytes, data, size);
	if (index_parse(&index, &bytes, hash_bytes, NULL) < 0)
		return;
	const char *root = (const char *)index_tree_hash(&index);
	REQUIRE(!root || root + hash_bytes <= index.cache_tree.data + index.cache_tree.len);
	VEC_EACH(entry, &index) {
		REQUIRE(*entry->path &&
			(const char *)entry->hash + hash_bytes < index.bytes.data + size);
		REQUIRE(index_find(&index, entry->path) == (entry->stage ? NULL : entry));
		ordinary = ordinary && !entry->stage &&
			   names_are_ordinary(entry->path, S_ISLNK(entry->mode));
	}
	if (ordinary)
		check_rewritten(&index);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	REQUIRE(hash_load(NULL) == 0);
	if (!size)
		return 0;
	check(data, size, SHA1_DIGEST_SIZE);
	check(data, size, SHA256_DIGEST_SIZE);
	return 0;
}
