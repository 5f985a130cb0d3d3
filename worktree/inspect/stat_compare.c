#include "worktree/inspect/stat_compare.h"

#include <fcntl.h>
#include <string.h>

#include "base/fs.h"
#include "base/parallel.h"
#include "base/str.h"
#include "base/walk.h"
#include "worktree/git/hash.h"

enum { READ_LIMIT = 1024 * 1024 };

/* The entries from `first` up to `end` are all those below `folder`, which ends with a slash. */
struct span {
	struct buf folder;
	size_t first, end;
};

/* What one worker has found. */
struct share {
	_Alignas(PARALLEL_CACHE_LINE) struct strv strangers;
	struct span last; /* of the folder that it is in */
	int64_t bytes;
	bool has_hard_links;
};

struct finding {
	const struct index_entry *then; /* the entry of the same path among those that we wrote */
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
	for (size_t i = 0; i < ARRAY_LEN(comparison->shares); i++) {
		strv_free(&comparison->shares[i].strangers);
		buf_free(&comparison->shares[i].last.folder);
	}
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

static bool holds_blob(const struct index *index, const struct index_entry *entry,
		       const struct walk_entry *file)
{
	if (!S_ISREG(file->stat.stx_mode) || file->stat.stx_size > READ_LIMIT ||
	    hash_load(NULL) < 0)
		return false;
	auto_close int fd = fs_open_beneath(file->dir_fd, file->name, O_RDONLY, NULL);
	return fd >= 0 && hash_file_is_blob(fd, entry->hash, index->hash_bytes);
}

/* Git, as usually built, reads every file from the second in which the index was written. */
static bool is_unchanged(const struct index *index, const struct index_entry *entry,
			 const struct walk_entry *file)
{
	/* A size of zero is also how git marks an entry whose times it distrusts. */
	return !entry->assume_unchanged && !entry->skip_worktree &&
	       index_entry_is_fresh(index, entry, &file->stat) &&
	       (entry->stat.size || is_empty_blob(index, entry->hash)) &&
	       (file->stat.stx_mtime.tv_sec < index->written_at.tv_sec ||
		holds_blob(index, entry, file));
}

/* The first place from `low` on whose path, after `skipped` bytes, is not before `rest`. */
static size_t seek(const struct index *index, size_t low, size_t high, size_t skipped,
		   const char *rest)
{
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(index->items[middle].path + skipped, rest) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void span_move(struct span *span, const struct index *index, const char *folder, size_t len)
{
	buf_truncate(&span->folder, 0);
	buf_add(&span->folder, folder, len);
	span->first = index_seek(index, span->folder.data);
	/* All that is below "a/" sorts before "a0". */
	span->folder.data[len - 1]++;
	span->end = seek(index, span->first, index->len, 0, span->folder.data);
	span->folder.data[len - 1]--;
}

/* As index_find, but it searches the whole index only once for each folder. */
static const struct index_entry *find(const struct index *index, struct span *span,
				      const struct walk_entry *file)
{
	size_t len = strlen(file->path) - strlen(file->name);

	if (!len)
		return index_find(index, file->path);
	if (len != span->folder.len || memcmp(span->folder.data, file->path, len) != 0)
		span_move(span, index, file->path, len);
	size_t at = seek(index, span->first, span->end, len, file->name);
	const struct index_entry *entry = at < span->end ? &index->items[at] : NULL;
	return entry && !entry->stage && str_eq(entry->path + len, file->name) ? entry : NULL;
}

static bool is_as_written(const struct comparison *comparison, const struct index_entry *entry,
			  const struct statx *stat)
{
	const struct index *written = comparison->written;
	size_t place = (size_t)(entry - comparison->index->items);
	const struct index_entry *then = comparison->findings[place].then;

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
	const struct index_entry *tracked = is_folder ? NULL : find(index, &share->last, entry);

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
	struct finding *finding = &comparison->findings[tracked - index->items];
	finding->unchanged = is_unchanged(index, tracked, entry);
	finding->as_written = is_as_written(comparison, tracked, &entry->stat);
	return WALK_ON;
}

/* Both lists are sorted, so one pass will do. */
static void pair_with_written(struct comparison *comparison)
{
	const struct index *index = comparison->index;
	const struct index *written = comparison->written;

	for (size_t now = 0, then = 0; now < index->len && then < written->len;) {
		int order = strcmp(index->items[now].path, written->items[then].path);

		if (!order)
			comparison->findings[now].then = &written->items[then];
		now += order <= 0;
		then += order >= 0;
	}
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
	pair_with_written(&comparison);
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
