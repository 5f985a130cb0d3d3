/*
 * Each worker goes depth first and has a hold on the folder that it is in. The hold passes to a
 * subfolder that it enters, and comes back to whoever finishes that one. A worker with nothing to
 * do is given a further hold on a folder with entries left. Who lets go last leaves the folder.
 */
#include "base/walk.h"

#include <dirent.h>
#include <errno.h>
#include <linux/openat2.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/str.h"

enum {
	/* Deeper folders have one worker, are closed, and are opened again on the way back. */
	SHARED_LEVELS = 24,
	FDS_PER_WORKER = SHARED_LEVELS + 4,
	SOLO_ENTRIES = 256, /* about as long as it takes to start and end a few threads */
	DISK_WORKERS = 8,
	MAX_REPLACEMENTS = 8,
	LISTING_BYTES = 32768,
	FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
};

/* A folder that the walk is in. The root has no parent, and its descriptor is borrowed. */
struct folder {
	struct folder *parent;
	struct folder *shared; /* itself, or the nearest above it that workers may share */
	const char *name;      /* in the parent's listing */
	int fd;
	bool marks;
	size_t depth;
	size_t path_len;
	struct statx stat;
	struct buf listing; /* for each entry its d_type, its name and a NUL */
	atomic_size_t next; /* the offset of the first entry that nobody has taken */
	atomic_size_t holds;
};

struct worker {
	struct team *team;
	struct folder *folder; /* NULL while it is idle */
	struct buf path;
	pthread_t thread;
	bool waiting; /* under the team's lock */
} __attribute__((aligned(PARALLEL_CACHE_LINE)));

struct team {
	struct worker workers[PARALLEL_MAX_WORKERS];
	struct walker *walker;
	struct error *err; /* written only by the worker that sets `failed` */
	size_t hired;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	atomic_size_t waiting;
	atomic_bool failed;
	bool finished;
};

enum entering {
	ENTER_FAILED = -1,
	ENTER_DONE, /* it was entered, has vanished, or is passed over */
	ENTER_REPLACED,
};

/* Of all walks in the process: those that run side by side must not multiply threads and files. */
static atomic_size_t helpers;

static int examine(int dir_fd, const char *name, struct statx *stat)
{
	return statx(dir_fd, name,
		     AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | (*name ? 0 : AT_EMPTY_PATH),
		     STATX_BASIC_STATS, stat);
}

/* A bind mount of the same filesystem has the same device number, so only this tells. */
static bool is_mount(const struct statx *stat)
{
	return (stat->stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

int walk_examine(struct walk_entry *entry)
{
	if (examine(entry->dir_fd, entry->name, &entry->stat) < 0)
		return -1;
	entry->is_mount = is_mount(&entry->stat);
	return 0;
}

static bool is_same_folder(int fd, const struct statx *expected)
{
	struct statx stat;

	return examine(fd, "", &stat) == 0 && stat.stx_ino == expected->stx_ino &&
	       stat.stx_dev_major == expected->stx_dev_major &&
	       stat.stx_dev_minor == expected->stx_dev_minor && !is_mount(&stat);
}

/* Opening before looking saves the second look. What is unusual fails, and goes the long way. */
static int open_and_examine(struct walk_entry *entry)
{
	struct open_how how = { .flags = FOLDER_FLAGS, .resolve = RESOLVE_NO_XDEV };
	int fd = (int)syscall(SYS_openat2, entry->dir_fd, entry->name, &how, sizeof(how));

	if (fd >= 0 && (examine(fd, "", &entry->stat) < 0 || is_mount(&entry->stat)))
		fd_close(&fd);
	return fd;
}

static void list_entry(struct buf *listing, unsigned char type, const char *name)
{
	buf_add_char(listing, (char)type);
	buf_add_record(listing, name);
}

/* All of it before any visit, so that what the walker deletes or makes cannot disturb it. */
static int list_folder(int fd, struct buf *listing)
{
	char records[LISTING_BYTES] __attribute__((aligned(__alignof__(struct dirent64))));

	/* ext4 gives its last entry the highest position, which spares the call that finds none. */
	for (int64_t position = 0; position != INT64_MAX;) {
		ssize_t len = getdents64(fd, records, sizeof(records));

		if (len <= 0)
			return (int)len;
		for (ssize_t at = 0; at < len;) {
			const struct dirent64 *record = (const void *)(records + at);

			if (!str_eq(record->d_name, ".") && !str_eq(record->d_name, ".."))
				list_entry(listing, record->d_type, record->d_name);
			position = record->d_off;
			at += record->d_reclen;
		}
	}
	return 0;
}

/* The next record of the listing, which is then the caller's alone, or NULL. */
static const char *take_entry(struct folder *folder)
{
	for (size_t at = folder->next; at < folder->listing.len;) {
		const char *record = folder->listing.data + at;

		if (atomic_compare_exchange_weak(&folder->next, &at, at + strlen(record + 1) + 2))
			return record;
	}
	return NULL;
}

/* Judge the failure that errno holds. */
static int unreadable(const struct worker *worker, struct error *err)
{
	if (errno == ENOENT || (worker->team->walker->skip_unreadable && errno != EMFILE))
		return 0;
	return err_sys(err, "cannot read '%s'", worker->path.data);
}

static void descend(struct worker *worker, const struct walk_entry *entry, int fd,
		    struct buf listing, bool marks)
{
	struct folder *parent = worker->folder;
	struct folder *folder = mem_resize(NULL, 1, sizeof(*folder));

	*folder = (struct folder){
		.parent = parent,
		.shared = parent->depth < SHARED_LEVELS ? folder : parent->shared,
		.name = entry->name,
		.fd = fd,
		.marks = marks || parent->marks,
		.depth = parent->depth + 1,
		.path_len = worker->path.len,
		.stat = entry->stat,
		.listing = listing,
		.holds = 1,
	};
	/* Not the parent: a folder may let us list it, and yet not look up its "..". */
	if (parent->depth > SHARED_LEVELS + 1)
		fd_close(&parent->parent->fd);
	worker->folder = folder;
}

/* `*fd` is the folder if it is open already. */
static enum entering enter(struct worker *worker, const struct walk_entry *entry, int *fd,
			   bool marks, struct error *err)
{
	struct buf listing = { 0 };

	if (*fd < 0) {
		*fd = openat(entry->dir_fd, entry->name, FOLDER_FLAGS);
		if (*fd >= 0 ? !is_same_folder(*fd, &entry->stat)
			     : errno == ENOTDIR || errno == ELOOP)
			return ENTER_REPLACED;
	}
	if (*fd < 0 || list_folder(*fd, &listing) < 0) {
		int outcome = unreadable(worker, err);

		buf_free(&listing);
		return outcome < 0 ? ENTER_FAILED : ENTER_DONE;
	}
	descend(worker, entry, fd_steal(fd), listing, marks);
	return ENTER_DONE;
}

/* Learn what the walker wants to know of an entry. A folder may come back open in `*fd`. */
static int look(const struct walker *walker, unsigned char type, struct walk_entry *entry, int *fd)
{
	if (type == DT_DIR && walker->threaded) {
		*fd = open_and_examine(entry);
		if (*fd >= 0)
			return 0;
	}
	if (!walker->types_only || type == DT_DIR || type == DT_UNKNOWN)
		return walk_examine(entry);
	entry->stat.stx_mask = STATX_TYPE;
	entry->stat.stx_mode = (uint16_t)DTTOIF(type);
	return 0;
}

/* An entry of `folder` whose path the worker holds. */
static struct walk_entry entry_in(const struct worker *worker, const struct folder *folder,
				  const char *name)
{
	return (struct walk_entry){
		.dir_fd = folder->fd,
		.name = name,
		.path = worker->path.data,
		.is_marked = folder->marks,
		.worker = (size_t)(worker - worker->team->workers),
	};
}

static int visit(struct worker *worker, unsigned char type, const char *name, struct error *err)
{
	struct walker *walker = worker->team->walker;

	buf_truncate(&worker->path, worker->folder->path_len);
	if (worker->path.len)
		buf_add_char(&worker->path, '/');
	buf_add_str(&worker->path, name);
	struct walk_entry entry = entry_in(worker, worker->folder, name);

	for (int i = 0; i < MAX_REPLACEMENTS; i++, type = DT_UNKNOWN) {
		auto_close int fd = -1;

		if (look(walker, type, &entry, &fd) < 0)
			return unreadable(worker, err);
		enum walk_step step = walker->visit(walker, &entry, err);
		if (step == WALK_FAIL)
			return -1;
		if (step == WALK_SKIP || entry.is_mount || !S_ISDIR(entry.stat.stx_mode))
			return 0;
		enum entering outcome = enter(worker, &entry, &fd, step == WALK_MARK, err);
		if (outcome != ENTER_REPLACED)
			return outcome == ENTER_FAILED ? -1 : 0;
	}
	errno = ESTALE;
	return unreadable(worker, err);
}

static int leave(struct worker *worker, struct folder *folder, struct error *err)
{
	struct walker *walker = worker->team->walker;
	struct folder *parent = folder->parent;

	buf_truncate(&worker->path, folder->path_len);
	/* If the folder was moved meanwhile, its ".." is somewhere that we have no business. */
	if (parent->depth > SHARED_LEVELS && parent->fd < 0) {
		parent->fd = openat(folder->fd, "..", FOLDER_FLAGS);
		if (parent->fd < 0 || !is_same_folder(parent->fd, &parent->stat))
			return err_set(err, "'%s' was moved while it was being read",
				       worker->path.data);
	}
	if (!walker->leave)
		return 0;
	struct walk_entry entry = entry_in(worker, parent, folder->name);
	entry.stat = folder->stat;
	fd_close(&folder->fd);
	return walker->leave(walker, &entry, err);
}

static void finish(struct team *team)
{
	pthread_mutex_lock(&team->lock);
	team->finished = true;
	pthread_cond_broadcast(&team->changed);
	pthread_mutex_unlock(&team->lock);
}

static int let_go(struct worker *worker, struct error *err)
{
	struct folder *folder = STEAL(worker->folder);

	if (--folder->holds)
		return 0;
	if (!folder->parent) {
		finish(worker->team);
		return 0;
	}
	int outcome = worker->team->failed ? 0 : leave(worker, folder, err);
	worker->folder = folder->parent;
	fd_close(&folder->fd);
	buf_free(&folder->listing);
	free(folder);
	return outcome;
}

/* Give a waiting worker the highest folder with entries left: it likely has most below it. */
static void share(const struct worker *giver)
{
	struct team *team = giver->team;
	struct folder *highest = NULL;

	for (struct folder *folder = giver->folder->shared; folder; folder = folder->parent)
		if (folder->next < folder->listing.len)
			highest = folder;
	if (!highest)
		return;
	pthread_mutex_lock(&team->lock);
	for (struct worker *taker = team->workers; team->waiting; taker++) {
		if (!taker->waiting)
			continue;
		highest->holds++;
		taker->folder = highest;
		buf_truncate(&taker->path, 0);
		if (highest->path_len)
			buf_add(&taker->path, giver->path.data, highest->path_len);
		taker->waiting = false;
		team->waiting--;
		pthread_cond_broadcast(&team->changed);
		break;
	}
	pthread_mutex_unlock(&team->lock);
}

/* False once the walk is over. */
static bool await_folder(struct worker *worker)
{
	struct team *team = worker->team;

	pthread_mutex_lock(&team->lock);
	worker->waiting = true;
	team->waiting++;
	while (worker->waiting && !team->finished)
		pthread_cond_wait(&team->changed, &team->lock);
	pthread_mutex_unlock(&team->lock);
	return worker->folder != NULL;
}

static void step(struct worker *worker)
{
	struct team *team = worker->team;
	const char *record = team->failed ? NULL : take_entry(worker->folder);
	struct error failure = { 0 };

	if (record && team->waiting)
		share(worker);
	int outcome = record ? visit(worker, (unsigned char)record[0], record + 1, &failure)
			     : let_go(worker, &failure);
	if (outcome < 0 && !atomic_exchange(&team->failed, true) && team->err) {
		error_free(team->err);
		*team->err = failure;
	} else if (failure.message) {
		error_free(&failure);
	}
}

static void *work(void *argument)
{
	struct worker *worker = argument;

	while (worker->folder || await_folder(worker))
		step(worker);
	return NULL;
}

/* As many as can be kept busy, within half of the descriptors that we may have. */
static void hire(struct team *team)
{
	size_t wanted = parallel_workers();
	size_t in_process = team->walker->waits_for_disk ? PARALLEL_MAX_WORKERS : wanted;
	struct rlimit fds;

	if (team->walker->waits_for_disk && wanted < DISK_WORKERS)
		wanted = DISK_WORKERS;
	if (getrlimit(RLIMIT_NOFILE, &fds) == 0 && in_process > fds.rlim_cur / 2 / FDS_PER_WORKER)
		in_process = fds.rlim_cur / 2 / FDS_PER_WORKER;
	for (; team->hired < wanted; team->hired++) {
		struct worker *worker = &team->workers[team->hired];

		worker->team = team;
		if (++helpers >= in_process ||
		    pthread_create(&worker->thread, NULL, work, worker) != 0) {
			helpers--;
			return;
		}
	}
}

static int follow(int dir_fd, const struct buf *listing, struct walker *walker, struct error *err)
{
	struct folder root = { .shared = &root, .fd = dir_fd, .listing = *listing, .holds = 1 };
	struct team team = {
		.workers[0] = { .team = &team, .folder = &root },
		.walker = walker,
		.err = err,
		.hired = 1,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	struct worker *first = team.workers;

	for (int i = 0; i < SOLO_ENTRIES && first->folder; i++)
		step(first);
	if (first->folder && walker->threaded)
		hire(&team);
	work(first);
	for (size_t i = 1; i < team.hired; i++)
		pthread_join(team.workers[i].thread, NULL);
	helpers -= team.hired - 1;
	for (size_t i = 0; i < team.hired; i++)
		buf_free(&team.workers[i].path);
	return team.failed ? -1 : 0;
}

int walk(int root_fd, struct walker *walker, struct error *err)
{
	/* A descriptor of our own: the caller's may be O_PATH, or have a position in the list. */
	auto_close int fd = fs_open_dir(root_fd, ".", err);
	auto_buf listing = { 0 };

	if (fd < 0)
		return -1;
	if (list_folder(fd, &listing) < 0 && errno != ENOENT)
		return err_sys(err, "cannot list the folder");
	return follow(fd, &listing, walker, err);
}

int walk_named(int dir_fd, const char *name, struct walker *walker, struct error *err)
{
	auto_buf listing = { 0 };

	/* With a final slash the kernel would follow a link; the dots are other folders. */
	if (str_in(path_basename(name), ARGV("", ".", "..")))
		return err_set(err, "'%s' does not name an entry of a folder", name);
	list_entry(&listing, DT_UNKNOWN, name);
	return follow(dir_fd, &listing, walker, err);
}
