#include "worktree/archive/proof_scratch.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"
#include "worktree/files/size.h"

enum {
	ENTRY_BYTES = 256 /* what an inode and a name take, even those of an empty file */
};

struct search {
	struct walker walker;
	struct scratch *scratch;
	enum area area;
	enum cache_kind kind;
	const char *above; /* the folder that the walk's paths start from */
	size_t folder;     /* the item that the walk is in, as a `parent` */
};

/* What cannot be looked through may hold anything, and another user's cannot be deleted. */
static bool is_closed(const struct walk_entry *entry)
{
	if (entry->stat.stx_uid == geteuid())
		return (entry->stat.stx_mode & (S_IRUSR | S_IXUSR)) != (S_IRUSR | S_IXUSR);
	return faccessat(entry->dir_fd, entry->name, R_OK | W_OK | X_OK, 0) < 0;
}

static void add_item(struct search *search, const char *path, int64_t bytes)
{
	struct scratch *scratch = search->scratch;
	struct scratch_item *parent = search->folder ? &scratch->items[search->folder - 1] : NULL;
	size_t depth = parent ? parent->depth + 1 : 0;

	if (parent)
		parent->has_children = true;
	*VEC_PUSH(scratch) = (struct scratch_item){ .area = search->area,
						    .path = str_dup(path),
						    .parent = search->folder,
						    .depth = depth,
						    .bytes = bytes + ENTRY_BYTES };
}

static enum walk_step visit(struct walker *self, const struct walk_entry *entry,
			    UNUSED struct error *err)
{
	struct search *search = CONTAINER_OF(self, struct search, walker);
	struct scratch *scratch = search->scratch;
	bool is_folder = S_ISDIR(entry->stat.stx_mode);

	if (!is_folder && search->kind == CACHE_TOOL)
		return WALK_ON;
	auto_free char *path = str_eq(search->above, ".") ? str_dup(entry->path)
							  : path_join(search->above, entry->path);
	bool repository = is_folder && strv_search(&scratch->repositories[search->area], path);
	bool closed = is_folder && is_closed(entry);
	if (closed && entry->stat.stx_uid != geteuid())
		strv_add_owned(&scratch->foreign, area_name(search->area, path));
	if (closed || entry->is_mount ||
	    (repository && (search->area != AREA_TREE || !scratch->tree_is_saved))) {
		strv_add(&scratch->kept[search->area], path);
		return WALK_SKIP;
	}
	if (search->kind == CACHE_TOOL)
		return WALK_ON;
	/* Half of a repository would be of no use, and could never again be shown to be saved. */
	add_item(search, path,
		 repository ? size_unshared(entry->dir_fd, entry->name)
			    : (int64_t)entry->stat.stx_blocks * S_BLKSIZE);
	if (!is_folder || repository)
		return WALK_SKIP;
	search->folder = scratch->len;
	return WALK_ON;
}

static int leave(struct walker *self, UNUSED const struct walk_entry *entry,
		 UNUSED struct error *err)
{
	struct search *search = CONTAINER_OF(self, struct search, walker);

	if (search->kind == CACHE_SCRATCH)
		search->folder = search->scratch->items[search->folder - 1].parent;
	return 0;
}

int scratch_add(struct scratch *scratch, enum area area, int top, const char *path,
		enum cache_kind kind, struct error *err)
{
	auto_free char *above = path_dirname(path);
	auto_close int dir = fs_open_beneath(top, above, O_DIRECTORY, err);
	struct search search = {
		.walker = { .visit = visit, .leave = leave, .types_only = kind == CACHE_TOOL },
		.scratch = scratch,
		.area = area,
		.kind = kind,
		.above = above,
	};

	if (dir < 0)
		return -1;
	if (!str_eq(path, "."))
		return walk_named(dir, path_basename(path), &search.walker, err);
	add_item(&search, path, 0);
	search.folder = scratch->len;
	return walk(dir, &search.walker, err);
}

static int shallowest_first(const void *left, const void *right)
{
	const struct scratch_item *a = *(struct scratch_item *const *)left;
	const struct scratch_item *b = *(struct scratch_item *const *)right;

	if (a->depth != b->depth)
		return a->depth < b->depth ? -1 : 1;
	if (a->bytes != b->bytes)
		return a->bytes < b->bytes ? -1 : 1;
	return a->area != b->area ? (int)a->area - (int)b->area : strcmp(a->path, b->path);
}

static struct scratch_item *parent_of(const struct scratch *scratch,
				      const struct scratch_item *item)
{
	return item->parent ? &scratch->items[item->parent - 1] : NULL;
}

void scratch_choose(struct scratch *scratch, int64_t allowance)
{
	auto_free struct scratch_item **leaves = mem_resize(NULL, scratch->len + 1, sizeof(void *));
	int64_t left = allowance < 0 ? INT64_MAX : allowance;
	size_t count = 0;

	VEC_EACH(item, scratch)
		if (!item->has_children && !str_eq(item->path, "."))
			leaves[count++] = item;
	qsort(leaves, count, sizeof(void *), shallowest_first);
	for (size_t i = 0; i < count; i++) {
		struct scratch_item *item = leaves[i];
		struct strv *kept = &scratch->kept[item->area];
		const char *path = item->path;
		int64_t cost = 0;

		/* The folders that lead to it stay with it. */
		for (; item && !item->kept; item = parent_of(scratch, item))
			cost += item->bytes;
		if (cost > left)
			continue;
		left -= cost;
		for (item = leaves[i]; item && !item->kept; item = parent_of(scratch, item))
			item->kept = true;
		strv_add(kept, path);
	}
	for (enum area area = 0; area < AREA_COUNT; area++)
		strv_sort(&scratch->kept[area]);
}

void scratch_free(struct scratch *scratch)
{
	VEC_EACH(item, scratch)
		free(item->path);
	free(scratch->items);
	for (enum area area = 0; area < AREA_COUNT; area++) {
		strv_free(&scratch->repositories[area]);
		strv_free(&scratch->kept[area]);
	}
	strv_free(&scratch->foreign);
}
