#include "worktree/git/index.h"

#include <endian.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "base/fs.h"

enum {
	HEADER_BYTES = 12,
	STAT_BYTES = 40,
	PATH_LIMIT = 64 * 1024,
	ENTRY_ALIGNMENT = 8,

	FLAG_ASSUME_UNCHANGED = 0x8000,
	FLAG_EXTENDED = 0x4000,
	FLAG_STAGE_SHIFT = 12,
	FLAG_SKIP_WORKTREE = 0x4000,
	FLAG_INTENT_TO_ADD = 0x2000,

	MODE_FILE = 0100644,
	MODE_PROGRAM = 0100755,
	MODE_LINK = 0120000,
	MODE_SUBMODULE = 0160000,
};

struct reader {
	const uint8_t *at, *end;
	uint32_t version;
	size_t previous; /* where the last path starts in index->paths */
};

/* The next `len` bytes, or NULL if there are not that many. */
static const uint8_t *take(struct reader *reader, size_t len)
{
	const uint8_t *start = reader->at;

	if ((size_t)(reader->end - start) < len)
		return NULL;
	reader->at += len;
	return start;
}

static uint32_t word(const uint8_t *bytes, size_t number)
{
	uint32_t value;

	memcpy(&value, bytes + number * sizeof(value), sizeof(value));
	return be32toh(value);
}

static bool take_flags(struct reader *reader, unsigned *flags)
{
	const uint8_t *bytes = take(reader, 2);

	*flags = bytes ? (unsigned)bytes[0] << 8 | bytes[1] : 0;
	return bytes;
}

/* Seven bits to a byte, the highest first, and one more for each byte that is continued. */
static bool take_number(struct reader *reader, size_t *number)
{
	*number = 0;
	for (const uint8_t *byte; *number < PATH_LIMIT && (byte = take(reader, 1)); ++*number) {
		*number = *number << 7 | (*byte & 0x7fU);
		if (!(*byte & 0x80))
			return true;
	}
	return false;
}

/* Up to its terminator, which is taken too. NULL if it has none. */
static const char *take_text(struct reader *reader, size_t *len)
{
	const uint8_t *end = memchr(reader->at, 0, (size_t)(reader->end - reader->at));

	*len = end ? (size_t)(end - reader->at) : 0;
	return end ? (const char *)take(reader, *len + 1) : NULL;
}

/* Before version 4 a path is whole, so it is used where it lies. */
static bool take_whole_path(struct reader *reader, const uint8_t *entry_start, const char **path)
{
	size_t len = 0;

	*path = take_text(reader, &len);
	size_t overhang = (size_t)(reader->at - entry_start) % ENTRY_ALIGNMENT;
	return len && len <= PATH_LIMIT && (!overhang || take(reader, ENTRY_ALIGNMENT - overhang));
}

/* Version 4 gives how much to drop from the path before, and what to add. */
static bool take_shortened_path(struct reader *reader, struct buf *paths)
{
	size_t before = paths->len ? paths->len - reader->previous - 1 : 0;
	size_t start = paths->len;
	size_t dropped = 0;
	size_t added = 0;

	if (!take_number(reader, &dropped) || dropped > before)
		return false;
	const char *ending = take_text(reader, &added);
	size_t kept = before - dropped;
	if (!ending || !(kept + added) || kept + added > PATH_LIMIT || start > INDEX_MAX_BYTES)
		return false;
	buf_reserve(paths, kept + added + 1);
	buf_add(paths, paths->data + reader->previous, kept);
	buf_add(paths, ending, added + 1);
	reader->previous = start;
	return true;
}

static bool take_entry(struct reader *reader, struct index *index)
{
	const uint8_t *stat = take(reader, STAT_BYTES + index->hash_bytes);
	unsigned flags = 0;
	unsigned more = 0;
	const char *path = NULL;

	if (!stat || !take_flags(reader, &flags) ||
	    (flags & FLAG_EXTENDED && !take_flags(reader, &more)) ||
	    more & ~(unsigned)(FLAG_SKIP_WORKTREE | FLAG_INTENT_TO_ADD) ||
	    !(reader->version == 4 ? take_shortened_path(reader, &index->paths)
				   : take_whole_path(reader, stat, &path)))
		return false;
	uint32_t mode = word(stat, 6);
	*VEC_PUSH(index) = (struct index_entry){
		.path = path,
		.hash = stat + STAT_BYTES,
		.stat = { word(stat, 0), word(stat, 1), word(stat, 2), word(stat, 3), word(stat, 4),
			  word(stat, 5), word(stat, 7), word(stat, 8), word(stat, 9) },
		.mode = mode,
		.stage = (uint8_t)(flags >> FLAG_STAGE_SHIFT & 3),
		.assume_unchanged = flags & FLAG_ASSUME_UNCHANGED,
		.skip_worktree = more & FLAG_SKIP_WORKTREE,
		.intent_to_add = more & FLAG_INTENT_TO_ADD,
	};
	return mode == MODE_FILE || mode == MODE_PROGRAM || mode == MODE_LINK ||
	       mode == MODE_SUBMODULE;
}

/* One that starts with a capital letter may be passed over. */
static bool take_extension(struct reader *reader, struct index *index)
{
	const uint8_t *head = take(reader, 2 * sizeof(uint32_t));
	const uint8_t *content = head ? take(reader, word(head, 1)) : NULL;

	if (!content || *head < 'A' || *head > 'Z')
		return false;
	if (memcmp(head, "TREE", 4) == 0 && !index->cache_tree.len)
		buf_add(&index->cache_tree, content, word(head, 1));
	return true;
}

/* Only now, since the paths' buffer has moved as it grew. False if they are out of order. */
static bool point_at_paths(struct index *index)
{
	const struct index_entry *before = NULL;
	size_t offset = 0;

	VEC_EACH(entry, index) {
		if (!entry->path)
			entry->path = buf_next_record(&index->paths, &offset);
		int order = before ? strcmp(before->path, entry->path) : -1;
		if (order > 0 || (order == 0 && (!before->stage || before->stage >= entry->stage)))
			return false;
		before = entry;
	}
	return true;
}

static bool take_all(struct index *index)
{
	const uint8_t *head = (const uint8_t *)index->bytes.data;

	if (index->bytes.len < HEADER_BYTES + index->hash_bytes || memcmp(head, "DIRC", 4) != 0)
		return false;
	struct reader reader = { .at = head + HEADER_BYTES,
				 .end = head + index->bytes.len - index->hash_bytes,
				 .version = word(head, 1) };
	if (reader.version < 2 || reader.version > 4)
		return false;
	for (uint32_t left = word(head, 2); left; left--)
		if (!take_entry(&reader, index))
			return false;
	while (reader.at < reader.end)
		if (!take_extension(&reader, index))
			return false;
	return point_at_paths(index);
}

int index_parse(struct index *index, struct buf *bytes, size_t hash_bytes, struct error *err)
{
	*index = (struct index){ .hash_bytes = hash_bytes, .bytes = *bytes };
	*bytes = (struct buf){ 0 };
	if (take_all(index))
		return 0;
	index_free(index);
	return err_set(err, "the index is damaged, or of a form that only git reads");
}

int index_read(struct index *index, int git_dir_fd, size_t hash_bytes, struct error *err)
{
	return index_read_named(index, git_dir_fd, "index", hash_bytes, err);
}

int index_read_named(struct index *index, int dir_fd, const char *name, size_t hash_bytes,
		     struct error *err)
{
	auto_close int fd = fs_open_beneath(dir_fd, name, O_RDONLY, err);
	auto_buf bytes = { 0 };
	struct statx stat;

	if (fd < 0)
		return -1;
	if (statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &stat) < 0)
		return err_sys(err, "cannot examine the index");
	if (!S_ISREG(stat.stx_mode))
		return err_set(err, "the index is not a file");
	if (fs_read_fd(fd, INDEX_MAX_BYTES, &bytes, err) < 0 ||
	    index_parse(index, &bytes, hash_bytes, err) < 0)
		return -1;
	index->written_at = stat.stx_mtime;
	return 0;
}

void index_free(struct index *index)
{
	free(index->items);
	buf_free(&index->cache_tree);
	buf_free(&index->bytes);
	buf_free(&index->paths);
	*index = (struct index){ 0 };
}

size_t index_seek(const struct index *index, const char *path)
{
	size_t low = 0;
	size_t high = index->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(index->items[middle].path, path) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct index_entry *index_find(const struct index *index, const char *path)
{
	size_t at = index_seek(index, path);

	if (at == index->len || index->items[at].stage || strcmp(index->items[at].path, path) != 0)
		return NULL;
	return &index->items[at];
}

bool index_has_folder(const struct index *index, const char *path)
{
	size_t low = 0;
	size_t high = index->len;
	size_t len = strlen(path);

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const char *entry = index->items[middle].path;
		int order = strncmp(entry, path, len);

		if (!order)
			order = (unsigned char)entry[len] - '/';
		if (!order)
			return true;
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return false;
}

/* The root's record: an empty name, its count of entries or -1, of subtrees, and then its hash. */
const uint8_t *index_tree_hash(const struct index *index)
{
	const struct buf *tree = &index->cache_tree;
	auto_buf expected = { 0 };

	buf_add_char(&expected, '\0');
	buf_format(&expected, "%zu ", index->len);
	if (tree->len < expected.len || memcmp(tree->data, expected.data, expected.len) != 0)
		return NULL;
	const char *line_end = memchr(tree->data, '\n', tree->len);
	if (!line_end || (size_t)(tree->data + tree->len - line_end) <= index->hash_bytes)
		return NULL;
	return (const uint8_t *)line_end + 1;
}

struct index_stat index_stat_of(const struct statx *stat)
{
	return (struct index_stat){
		.ctime_sec = (uint32_t)stat->stx_ctime.tv_sec,
		.ctime_nsec = stat->stx_ctime.tv_nsec,
		.mtime_sec = (uint32_t)stat->stx_mtime.tv_sec,
		.mtime_nsec = stat->stx_mtime.tv_nsec,
		.dev = (uint32_t)makedev(stat->stx_dev_major, stat->stx_dev_minor),
		.ino = (uint32_t)stat->stx_ino,
		.uid = stat->stx_uid,
		.gid = stat->stx_gid,
		.size = (uint32_t)stat->stx_size,
	};
}

static uint32_t mode_of(const struct statx *stat)
{
	if (S_ISLNK(stat->stx_mode))
		return MODE_LINK;
	if (!S_ISREG(stat->stx_mode))
		return 0;
	return stat->stx_mode & S_IXUSR ? MODE_PROGRAM : MODE_FILE;
}

bool index_entry_is_fresh(const struct index *index, const struct index_entry *entry,
			  const struct statx *stat)
{
	const struct statx_timestamp *written = &index->written_at;
	const struct statx_timestamp *modified = &stat->stx_mtime;
	struct index_stat now = index_stat_of(stat);

	if (entry->stage || entry->intent_to_add || entry->mode != mode_of(stat))
		return false;
	if (modified->tv_sec > written->tv_sec ||
	    (modified->tv_sec == written->tv_sec && modified->tv_nsec >= written->tv_nsec))
		return false;
	/* The device may differ from one mount to the next, so git does not compare it either. */
	now.dev = entry->stat.dev;
	return memcmp(&now, &entry->stat, sizeof(now)) == 0;
}
