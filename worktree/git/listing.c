#include "worktree/git/listing.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "base/fs.h"
#include "base/str.h"
#include "worktree/git/hash.h"
#include "worktree/git/index_write.h"

/* The hash goes to the end of index->bytes, which may yet move. */
static bool add_listed(struct index *index, const char *line)
{
	char *rest = NULL;
	uint32_t mode = (uint32_t)strtoul(line, &rest, 8);
	const char *tab = strchr(rest, '\t');
	struct oid oid;

	/* A tree's lines are "MODE TYPE NAME\tPATH", and an index's "MODE NAME STAGE\tPATH". */
	if (!tab || *rest != ' ')
		return false;
	bool staged = oid_parse(&oid, rest + 1);
	const char *gap = strchr(rest + 1, ' ');
	if ((!staged && (!gap || !oid_parse(&oid, gap + 1))) ||
	    strlen(oid.hex) != 2 * index->hash_bytes)
		return false;
	hash_from_oid(&oid, &index->bytes);
	*VEC_PUSH(index) = (struct index_entry){ .path = tab + 1,
						 .mode = mode,
						 .stage = (uint8_t)(staged ? tab[-1] - '0' : 0) };
	return true;
}

static int ask_git(const struct git *git, const char *const *args, size_t hash_bytes,
		   struct index *index, struct error *err)
{
	size_t offset = 0;

	index->hash_bytes = hash_bytes;
	if (git_run(git, err, .args = args, .out = &index->paths) < 0)
		return -1;
	for (const char *line; (line = buf_next_record(&index->paths, &offset));)
		if (!add_listed(index, line))
			return err_set(err, "cannot understand git's list of files");
	for (size_t i = 0; i < index->len; i++)
		index->items[i].hash = (const uint8_t *)index->bytes.data + i * index->hash_bytes;
	return 0;
}

int listing_of_index(const struct git *git, size_t hash_bytes, struct index *index,
		     struct error *err)
{
	return ask_git(git, ARGV("ls-files", "--stage", "-z"), hash_bytes, index, err);
}

int listing_of_tree(const struct git *git, const char *tree, struct index *index, struct error *err)
{
	return ask_git(git, ARGV("ls-tree", "-r", "-z", "--full-tree", tree), strlen(tree) / 2,
		       index, err);
}

/* Git refuses to put this name in an index. */
static bool is_null(const uint8_t *hash, size_t bytes)
{
	return memcmp(hash, (uint8_t[INDEX_MAX_HASH_BYTES]){ 0 }, bytes) == 0;
}

static bool is_also_a_folder(const struct index *index, const struct index_entry *entry)
{
	if (entry + 1 == index->items + index->len || !str_starts(entry[1].path, entry->path))
		return false;
	auto_free char *folder = str_format("%s/", entry->path);
	size_t at = index_seek(index, folder);
	return at < index->len && str_starts(index->items[at].path, folder);
}

static int prove(struct index *index, const struct buf *root, struct error *err)
{
	const char *before = "";

	VEC_EACH(entry, index) {
		if (!names_are_ordinary(entry->path, S_ISLNK(entry->mode)) ||
		    strcmp(before, entry->path) >= 0 || is_also_a_folder(index, entry) ||
		    is_null(entry->hash, index->hash_bytes))
			return err_set(err, "the entry '%s' is unusual", entry->path);
		before = entry->path;
		*entry = (struct index_entry){ entry->path, entry->hash, .mode = entry->mode };
	}
	record_cache_tree(index);
	if (memcmp(index_tree_hash(index), root->data, root->len) != 0)
		return err_set(err, "the commit's trees are of an unusual form");
	return 0;
}

/* It often lists the very same tree, and is several times quicker to read. */
static bool take_main_index(const struct git *host, const struct buf *root, struct index *index)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, host->common_dir, NULL);

	if (dir < 0 || index_read(index, dir, root->len, NULL) < 0)
		return false;
	const uint8_t *claimed = index_tree_hash(index);
	return (!claimed || memcmp(claimed, root->data, root->len) == 0) &&
	       prove(index, root, NULL) == 0;
}

int listing_read(const struct git *host, const char *commit, struct index *index, struct error *err)
{
	auto_free char *revision = str_format("%s^{tree}", commit);
	auto_buf root = { 0 };
	struct oid tree;

	if (git_resolve(host, revision, &tree, err) < 0)
		return -1;
	if (!oid_is_set(&tree))
		return err_set(err, "the commit %s has no tree", commit);
	hash_from_oid(&tree, &root);
	if (take_main_index(host, &root, index))
		return 0;
	index_free(index);
	return listing_of_tree(host, tree.hex, index, err) < 0 ? -1 : prove(index, &root, err);
}

enum {
	/* Each level takes two descriptors of every thread. */
	MAX_DEPTH = 48
};

/* What follows `word` at the start of `name`, or NULL. HFS+ passes over some of Unicode. */
static const char *after_folded(const char *name, const char *word)
{
	for (; *word; word++, name++) {
		while (!isascii(*name))
			name++;
		if ((*name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a' : *name) != *word)
			return NULL;
	}
	return name;
}

/* NTFS drops dots and spaces from the end of a name, and a stream's name after a colon. */
static bool may_be_reserved(const char *name, bool is_link)
{
	const char *rest = after_folded(name, ".git");

	if (!rest)
		return after_folded(name, "git~1");
	return !isascii(*rest) || strchr("/\\.: ", *rest) ||
	       (is_link && after_folded(rest, "modules"));
}

bool names_are_ordinary(const char *path, bool is_link)
{
	/* NTFS has many short names for .gitmodules, all with a tilde. */
	if (strlen(path) >= PATH_MAX || (is_link && strchr(path, '~')))
		return false;
	for (const char *at = path; (at = strchr(at, '\\'));)
		if (may_be_reserved(++at, is_link))
			return false;
	for (int depth = 0; depth < MAX_DEPTH; depth++) {
		size_t len = (size_t)(strchrnul(path, '/') - path);

		if ((len <= 2 && memcmp(path, "..", len) == 0) || may_be_reserved(path, is_link))
			return false;
		if (!path[len])
			return true;
		path += len + 1;
	}
	return false;
}
