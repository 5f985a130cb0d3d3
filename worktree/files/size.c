#include "worktree/files/size.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

#include "base/parallel.h"
#include "base/walk.h"

enum {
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

/* What one worker has counted. */
struct tally {
	struct size size;
} __attribute__((aligned(PARALLEL_CACHE_LINE)));

struct measurement {
	struct tally tallies[PARALLEL_MAX_WORKERS];
	struct walker walker;
	struct size_meter *meter;
	pthread_mutex_t meter_lock;
	const struct strv *caches;
	const struct strv *left_out;
	const struct index *index; /* if set, a folder that it lacks ends the measurement */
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

static bool has_other_links(const struct statx *stat)
{
	return !S_ISDIR(stat->stx_mode) && stat->stx_nlink > 1;
}

/* A file with several links counts at its first, and is held from elsewhere until its last. */
int64_t size_count(struct size_meter *meter, const struct statx *stat)
{
	int64_t bytes = (int64_t)stat->stx_blocks * S_BLKSIZE;

	if (!has_other_links(stat))
		return bytes;
	uint32_t seen = count_link(meter, stat);
	if (seen == 1 || seen == stat->stx_nlink)
		meter->linked_elsewhere += seen == 1 ? bytes : -bytes;
	return seen == 1 ? bytes : 0;
}

static int64_t bytes_to_count(struct measurement *self, const struct statx *stat)
{
	if (!has_other_links(stat))
		return size_count(self->meter, stat);
	pthread_mutex_lock(&self->meter_lock);
	int64_t bytes = size_count(self->meter, stat);
	pthread_mutex_unlock(&self->meter_lock);
	return bytes;
}

static enum walk_step visit(struct walker *walker, const struct walk_entry *entry,
			    struct error *err)
{
	struct measurement *self = CONTAINER_OF(walker, struct measurement, walker);
	struct size *size = &self->tallies[entry->worker].size;

	if (entry->is_mount || (self->left_out && strv_search(self->left_out, entry->path)))
		return WALK_SKIP;
	if (self->index && S_ISDIR(entry->stat.stx_mode) &&
	    !index_has_folder(self->index, entry->path))
		return err_set(err, "'%s' is not tracked", entry->path);
	int64_t bytes = bytes_to_count(self, &entry->stat);
	size->total += bytes;
	if (!entry->is_marked && !(self->caches && strv_search(self->caches, entry->path)))
		return WALK_ON;
	size->caches += bytes;
	return WALK_MARK;
}

/* False if the walk ended early. */
static bool measure(struct measurement *self, int dir_fd, const char *name, struct size *size)
{
	auto_close int fd = openat(dir_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct statx stat;

	*size = (struct size){ 0 };
	if (fd < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &stat) < 0)
		return errno == ENOENT;
	self->meter_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	self->walker = (struct walker){ .visit = visit, .skip_unreadable = true, .threaded = true };
	size->total = bytes_to_count(self, &stat);
	bool whole = !S_ISDIR(stat.stx_mode) || walk(fd, &self->walker, NULL) == 0;
	for (size_t i = 0; i < ARRAY_LEN(self->tallies); i++) {
		size->total += self->tallies[i].size.total;
		size->caches += self->tallies[i].size.caches;
	}
	return whole;
}

void size_measure(struct size_meter *meter, int dir_fd, const char *name, const struct strv *caches,
		  struct size *size)
{
	measure(&(struct measurement){ .meter = meter, .caches = caches }, dir_fd, name, size);
}

bool size_measure_tracked(struct size_meter *meter, const char *tree, const struct index *index,
			  struct size *size)
{
	return measure(&(struct measurement){ .meter = meter, .index = index }, AT_FDCWD, tree,
		       size);
}

int64_t size_measure_without(struct size_meter *meter, const char *dir, const struct strv *left_out)
{
	struct size size;

	measure(&(struct measurement){ .meter = meter, .left_out = left_out }, AT_FDCWD, dir,
		&size);
	return size.total;
}

int64_t size_of_entry(const char *path)
{
	struct stat st;

	return lstat(path, &st) == 0 ? st.st_blocks * S_BLKSIZE : 0;
}

int64_t size_unshared(int dir_fd, const char *name)
{
	AUTO(size_meter) meter = { 0 };
	struct size size;

	size_measure(&meter, dir_fd, name, NULL, &size);
	return size.total - meter.linked_elsewhere;
}

bool size_is_upper_bound(int empty_fd)
{
	/* Unlike a list of filesystems, a trial sees through overlays and mkfs options. */
	return ioctl(empty_fd, FICLONE, empty_fd) == 0 ||
	       (errno != EOPNOTSUPP && errno != ENOTTY && errno != ENOSYS && errno != EXDEV);
}

void size_meter_free(struct size_meter *meter)
{
	free(meter->seen);
	*meter = (struct size_meter){ 0 };
}
