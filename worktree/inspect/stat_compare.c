#include "worktree/inspect/stat_compare.h"

#include <fcntl.h>
#include <string.h>

#include "base/parallel.h"
#include "base/str.h"
#include "base/walk.h"
#include "worktree/git/hash.h"

/* What one worker has found. */
struct share {
	_Alignas(PARALLEL_CACHE_LINE) struct strv strangers;
	int64_t bytes;
	bool has_hard_links;
};

struct finding {
	bool unchanged, as_written;
};

struct comparison {
	struct walker walker;
	const struct index *index, *written;
	struct finding *findings; /* for each entry */
	struct share shares[PARALLEL_MAX_WORKERS];
};

static void comparison_free(struct comparison *comparison)
{
	for (size_t i = 0; i < ARRAY_LEN(comparison->shares); i++)
		strv_free(&comparison->shares[i].strangers);
	free(comparison->findings);
}

static bool is_empty_blob(const struct index *index, const uint8_t *hash)
{
	static const char sha1[] = "\xe6\x9d\xe2\x9b\xb2\xd1\xd6\x43\x4b\x8b"
				   "\x29\xae\x77\x5a\xd8\xc2\xe4\x8c\x53\x91";
	static const char sha256[] =
		"\x47\x3a\x0f\x4c\x3b\xe8\xa9\x36\x81\xa2\x67\xe3\xb1\xe9\xa7\xdc"
		"\xda\x11\x85\x43\x6f\xe1\x41\xf7\x74\x91\x20\xa3\x03\x72\x18\x13";

	return memcmp(hash, index->hash_bytes == sizeof(sha1) - 1 ? sha1 : sha256,
		      index->hash_bytes) == 0;
}

/* Git, as usually built, reads every file from the second in which the index was written. */
static bool is_unchanged(const struct index *index, const struct index_entry *entry,
			 const struct statx *stat)
{
	/* A size of zero is also how git marks an entry whose times it distrusts. */
	return !entry->assume_unchanged && !entry->skip_worktree &&
	       stat->stx_mtime.tv_sec < index->written_at.tv_sec &&
	       index_entry_is_fresh(index, entry, stat) &&
	       (entry->stat.size || is_empty_blob(index, entry->hash));
}

static bool is_as_written(const struct comparison *comparison, const struct index_entry *entry,
			  const struct statx *stat)
{
	const struct index *written = comparison->written;
	size_t place = (size_t)(entry - comparison->index->items);
	const struct index_entry *then =
		place < written->len && str_eq(written->items[place].path, entry->path)
			? &written->items[place]
			: index_find(written, entry->path);

	return then && then->mode == entry->mode &&
	       memcmp(then->hash, entry->hash, written->hash_bytes) == 0 &&
	       index_entry_is_fresh(written, then, stat);
}

static enum walk_step visit(struct walker *self, const struct walk_entry *entry, struct error *err)
{
	struct comparison *comparison = CONTAINER_OF(self, struct comparison, walker);
	struct share *share = &comparison->shares[entry->worker];
	const struct index *index = comparison->index;
	bool is_folder = S_ISDIR(entry->stat.stx_mode);
	const struct index_entry *tracked = is_folder ? NULL : index_find(index, entry->path);

	if (str_eq(entry->path, ".git"))
		return WALK_SKIP;
	if (entry->is_mount)
		return err_set(err, "a filesystem is mounted at '%s'", entry->path);
	/* Git never tracks that name, whatever an index may claim. */
	if (str_eq(entry->name, ".git") ||
	    (is_folder ? !index_has_folder(index, entry->path) : !tracked)) {
		strv_add(&share->strangers, entry->path);
		return WALK_SKIP;
	}
	share->bytes += (int64_t)entry->stat.stx_blocks * S_BLKSIZE;
	if (!tracked)
		return WALK_ON;
	share->has_hard_links |= entry->stat.stx_nlink > 1;
	comparison->findings[tracked - index->items] =
		(struct finding){ is_unchanged(index, tracked, &entry->stat),
				  is_as_written(comparison, tracked, &entry->stat) };
	return WALK_ON;
}

int stat_compare_take(int tree_fd, const struct index *index, const struct index *written,
		      struct stat_compare *compared, struct error *err)
{
	AUTO(comparison)
	comparison = { .walker = { .visit = visit, .threaded = true },
		       .index = index,
		       .written = written };
	struct stat top;

	comparison.findings = mem_alloc((index->len + 1) * sizeof(*comparison.findings));
	if (fstat(tree_fd, &top) < 0)
		return err_sys(err, "cannot examine the tree");
	if (walk(tree_fd, &comparison.walker, err) < 0)
		return -1;
	compared->bytes = top.st_blocks * S_BLKSIZE;
	for (size_t i = 0; i < ARRAY_LEN(comparison.shares); i++) {
		const struct share *share = &comparison.shares[i];

		strv_add_all(&compared->strangers, strv_argv(&share->strangers));
		compared->bytes += share->bytes;
		compared->has_hard_links |= share->has_hard_links;
	}
	for (size_t i = 0; i < index->len; i++) {
		if (!comparison.findings[i].unchanged)
			strv_add(&compared->suspects, index->items[i].path);
		if (!comparison.findings[i].as_written)
			strv_add(&compared->touched, index->items[i].path);
	}
	strv_sort(&compared->touched);
	strv_sort(&compared->strangers);
	strv_sort(&compared->suspects);
	return 0;
}

void stat_compare_free(struct stat_compare *compared)
{
	strv_free(&compared->suspects);
	strv_free(&compared->strangers);
	strv_free(&compared->touched);
}

bool stat_compare_index_makes(const struct index *index, const struct oid *tree)
{
	const uint8_t *hash = index_tree_hash(index);

	return hash && str_eq(hash_to_oid(hash, index->hash_bytes).hex, tree->hex);
}
