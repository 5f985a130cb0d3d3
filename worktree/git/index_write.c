#include "worktree/git/index_write.h"

#include <endian.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "worktree/git/hash.h"

enum {
	VERSION = 2,
	LONG_NAME = 0xfff,
	ENTRY_ALIGNMENT = 8,
};

struct folder {
	const char *name;
	size_t name_len;
	size_t entries, subfolders;
	uint8_t hash[INDEX_MAX_HASH_BYTES];
};

/* Each folder comes before those in it. */
struct folders {
	struct folder *items;
	size_t len, cap;
	struct buf objects; /* the tree objects that are begun, the innermost last */
};

static const char *mode_text(uint32_t mode)
{
	if (S_ISREG(mode))
		return mode & S_IXUSR ? "100755 " : "100644 ";
	return S_ISLNK(mode) ? "120000 " : "160000 ";
}

static void add_to_tree(struct buf *tree, const char *mode, const char *name, size_t name_len,
			const uint8_t *hash, size_t hash_bytes)
{
	buf_add_str(tree, mode);
	buf_add(tree, name, name_len);
	buf_add_char(tree, '\0');
	buf_add(tree, hash, hash_bytes);
}

/* The folder that the first `prefix` bytes of entry `first` name. Returns its place in `all`. */
static size_t hash_folder(const struct index *index, size_t first, size_t prefix,
			  struct folders *all)
{
	size_t place = all->len;
	size_t start = all->objects.len;
	size_t at = first;
	struct folder self = { .name = "" };
	struct hash hash;

	*VEC_PUSH(all) = self;
	while (at < index->len &&
	       strncmp(index->items[at].path, index->items[first].path, prefix) == 0) {
		const char *name = index->items[at].path + prefix;
		size_t len = (size_t)(strchrnul(name, '/') - name);

		if (!name[len]) {
			add_to_tree(&all->objects, mode_text(index->items[at].mode), name, len,
				    index->items[at].hash, index->hash_bytes);
			at++;
			continue;
		}
		size_t inner_place = hash_folder(index, at, prefix + len + 1, all);
		struct folder *inner = &all->items[inner_place];
		inner->name = name;
		inner->name_len = len;
		add_to_tree(&all->objects, "40000 ", name, len, inner->hash, index->hash_bytes);
		self.subfolders++;
		at += inner->entries;
	}
	self.entries = at - first;
	hash_start_object(&hash, index->hash_bytes, "tree", all->objects.len - start);
	hash_add(&hash, buf_str(&all->objects) + start, all->objects.len - start);
	hash_finish(&hash, self.hash);
	buf_truncate(&all->objects, start);
	all->items[place] = self;
	return place;
}

void record_cache_tree(struct index *index)
{
	struct buf *out = &index->cache_tree;
	struct folders all = { 0 };

	hash_folder(index, 0, 0, &all);
	buf_free(out);
	VEC_EACH(folder, &all) {
		buf_add(out, folder->name, folder->name_len);
		buf_add_char(out, '\0');
		buf_format(out, "%zu %zu\n", folder->entries, folder->subfolders);
		buf_add(out, folder->hash, index->hash_bytes);
	}
	free(all.items);
	buf_free(&all.objects);
}

static void add_word(struct buf *file, size_t value)
{
	buf_add(file, &(uint32_t){ htobe32((uint32_t)value) }, sizeof(uint32_t));
}

static void add_entry(struct buf *file, const struct index_entry *entry, size_t hash_bytes)
{
	const struct index_stat *stat = &entry->stat;
	uint32_t words[] = { stat->ctime_sec, stat->ctime_nsec, stat->mtime_sec, stat->mtime_nsec,
			     stat->dev,       stat->ino,        entry->mode,     stat->uid,
			     stat->gid,       stat->size };
	size_t start = file->len;
	size_t len = strlen(entry->path);
	uint16_t flags = htobe16((uint16_t)(len < LONG_NAME ? len : LONG_NAME));

	for (size_t i = 0; i < ARRAY_LEN(words); i++)
		words[i] = htobe32(words[i]);
	buf_add(file, words, sizeof(words));
	buf_add(file, entry->hash, hash_bytes);
	buf_add(file, &flags, sizeof(flags));
	buf_add(file, entry->path, len);
	buf_add(file, (char[ENTRY_ALIGNMENT]){ 0 },
		ENTRY_ALIGNMENT - (file->len - start) % ENTRY_ALIGNMENT);
}

void record_format(const struct index *index, struct buf *file)
{
	uint8_t checksum[INDEX_MAX_HASH_BYTES];
	struct hash hash;

	buf_add_str(file, "DIRC");
	add_word(file, VERSION);
	add_word(file, index->len);
	VEC_EACH(entry, index)
		add_entry(file, entry, index->hash_bytes);
	buf_add_str(file, "TREE");
	add_word(file, index->cache_tree.len);
	buf_add(file, index->cache_tree.data, index->cache_tree.len);
	hash_start(&hash, index->hash_bytes);
	hash_add(&hash, file->data, file->len);
	hash_finish(&hash, checksum);
	buf_add(file, checksum, index->hash_bytes);
}

int index_write_file(const struct buf *file, const char *git_dir, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, git_dir, err);

	if (dir < 0)
		return -1;
	int fd = openat(dir, "index.lock", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd < 0)
		return err_sys(err, "cannot lock the index in '%s'", git_dir);
	bool written = fs_write_fd(fd, file->data, file->len) == 0 && fsync(fd) == 0;
	if (close(fd) == 0 && written && renameat(dir, "index.lock", dir, "index") == 0)
		return 0;
	error_set_errno(err, "cannot write the index in '%s'", git_dir);
	unlinkat(dir, "index.lock", 0);
	return -1;
}
