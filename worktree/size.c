#include "worktree/size.h"

#include <fcntl.h>
#include <sys/sysmacros.h>

#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"

enum {
	BLOCK_BYTES = 512, /* the unit of stx_blocks, on every filesystem */
	FIRST_SLOTS = 256,
};

struct linked_file {
	uint64_t device;
	uint64_t inode;
	uint32_t links_seen; /* 0 in a free slot */
};

/* An open-addressed hash table, at most half full. A package store has a million such files. */
struct size_links {
	size_t used;
	size_t cap; /* a power of two */
	struct linked_file slots[];
};

struct measurement {
	struct walker walker;
	struct size_meter *meter;
	bool unshared_only;
	const struct strv *caches;
	char *current_cache;
	struct size size;
};

static struct linked_file *slot_for(struct size_links *links, uint64_t device, uint64_t inode)
{
	const uint64_t golden_ratio = 0x9e3779b97f4a7c15;

	for (uint64_t at = ((inode ^ device) * golden_ratio) >> 32;; at++) {
		struct linked_file *slot = &links->slots[at & (links->cap - 1)];

		if (!slot->links_seen || (slot->inode == inode && slot->device == device))
			return slot;
	}
}

static struct size_links *grow(struct size_links *old)
{
	size_t cap = old ? old->cap * 2 : FIRST_SLOTS;
	struct size_links *links = mem_alloc(sizeof(*links) + cap * sizeof(*links->slots));

	links->cap = cap;
	for (size_t i = 0; old && i < old->cap; i++) {
		const struct linked_file *file = &old->slots[i];

		if (file->links_seen) {
			*slot_for(links, file->device, file->inode) = *file;
			links->used++;
		}
	}
	free(old);
	return links;
}

/* How many links to this file the meter has met, this one included. */
static uint32_t count_link(struct size_meter *meter, const struct statx *stat)
{
	uint64_t device = makedev(stat->stx_dev_major, stat->stx_dev_minor);

	if (!meter->seen || meter->seen->used * 2 >= meter->seen->cap)
		meter->seen = grow(meter->seen);
	struct linked_file *file = slot_for(meter->seen, device, stat->stx_ino);
	if (!file->links_seen) {
		*file = (struct linked_file){ .device = device, .inode = stat->stx_ino };
		meter->seen->used++;
	}
	return ++file->links_seen;
}

/* A file with several links counts at its first, or, to know what deleting frees, at its last. */
static int64_t bytes_to_count(const struct measurement *self, const struct statx *stat)
{
	if (!S_ISDIR(stat->stx_mode) && stat->stx_nlink > 1 &&
	    count_link(self->meter, stat) != (self->unshared_only ? stat->stx_nlink : 1))
		return 0;
	return (int64_t)stat->stx_blocks * BLOCK_BYTES;
}

static bool is_in_cache(struct measurement *self, const char *path)
{
	if (self->current_cache && path_within(path, self->current_cache))
		return true;
	if (!self->caches || !strv_search(self->caches, path))
		return false;
	str_set(&self->current_cache, path);
	return true;
}

static enum walk_step visit(struct walker *walker, const struct walk_entry *entry,
			    struct error *err)
{
	struct measurement *self = CONTAINER_OF(walker, struct measurement, walker);

	(void)err;
	if (entry->is_mount)
		return WALK_SKIP;
	int64_t bytes = bytes_to_count(self, &entry->stat);
	self->size.total += bytes;
	if (is_in_cache(self, entry->path))
		self->size.caches += bytes;
	return WALK_ON;
}

static struct size measure(struct measurement *self, int dir_fd, const char *name)
{
	auto_close int fd = openat(dir_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct statx stat;

	if (fd < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &stat) < 0)
		return self->size;
	self->size.total = bytes_to_count(self, &stat);
	self->walker = (struct walker){ .visit = visit, .skip_unreadable = true };
	if (S_ISDIR(stat.stx_mode))
		walk(fd, &self->walker, NULL);
	str_take(&self->current_cache, NULL);
	return self->size;
}

void size_measure(struct size_meter *meter, int dir_fd, const char *name, const struct strv *caches,
		  struct size *size)
{
	*size = measure(&(struct measurement){ .meter = meter, .caches = caches }, dir_fd, name);
}

int64_t size_unshared(int dir_fd, const char *name)
{
	AUTO(size_meter) meter = { 0 };
	struct measurement self = { .meter = &meter, .unshared_only = true };

	return measure(&self, dir_fd, name).total;
}

void size_meter_free(struct size_meter *meter)
{
	free(meter->seen);
	meter->seen = NULL;
}
