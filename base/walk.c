#include "base/walk.h"

#include <errno.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

enum {
	OPEN_LEVELS = 32, /* folders further up are closed, and opened again on the way back */
	MAX_REPLACEMENTS = 8,
};

/* A folder that the walk is in. */
struct level {
	int fd;
	struct statx stat;
	size_t path_len;
	struct strv names;
	size_t next;
};

/* The first level stands for the starting folder, whose descriptor is borrowed. */
struct trail {
	struct level *items;
	size_t len, cap;
	struct buf path;
	struct walker *walker;
};

enum entering {
	ENTER_FAILED = -1,
	ENTER_DONE, /* it was entered, has vanished, or is passed over */
	ENTER_REPLACED,
};

static void pop(struct trail *trail)
{
	struct level *level = &trail->items[--trail->len];

	if (trail->len)
		fd_close(&level->fd);
	strv_free(&level->names);
}

static void trail_free(struct trail *trail)
{
	while (trail->len)
		pop(trail);
	free(trail->items);
	buf_free(&trail->path);
}

static int examine(int dir_fd, const char *name, struct statx *stat)
{
	return statx(dir_fd, name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_EMPTY_PATH,
		     STATX_BASIC_STATS, stat);
}

/* A bind mount of the same filesystem has the same device number, so only this tells. */
static bool is_mount(const struct statx *stat)
{
	return (stat->stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

static bool is_same_folder(int fd, const struct statx *expected)
{
	struct statx stat;

	return examine(fd, "", &stat) == 0 && stat.stx_ino == expected->stx_ino &&
	       stat.stx_dev_major == expected->stx_dev_major &&
	       stat.stx_dev_minor == expected->stx_dev_minor && !is_mount(&stat);
}

static int open_folder(int dir_fd, const char *name)
{
	return openat(dir_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Judge the failure that errno holds. */
static int unreadable(const struct trail *trail, struct error *err)
{
	if (errno == ENOENT || trail->walker->skip_unreadable)
		return 0;
	return err_sys(err, "cannot read '%s'", trail->path.data);
}

static enum entering enter(struct trail *trail, const struct walk_entry *entry, struct error *err)
{
	auto_close int fd = open_folder(entry->dir_fd, entry->name);
	struct strv names = { 0 };

	if (fd >= 0 ? !is_same_folder(fd, &entry->stat) : errno == ENOTDIR || errno == ELOOP)
		return ENTER_REPLACED;
	if (fd < 0 || fs_list(fd, &names, NULL) < 0) {
		int outcome = unreadable(trail, err);

		strv_free(&names);
		return outcome < 0 ? ENTER_FAILED : ENTER_DONE;
	}
	*VEC_PUSH(trail) = (struct level){
		.fd = fd_steal(&fd),
		.stat = entry->stat,
		.path_len = trail->path.len,
		.names = names,
	};
	if (trail->len > OPEN_LEVELS + 1)
		fd_close(&trail->items[trail->len - OPEN_LEVELS - 1].fd);
	return ENTER_DONE;
}

static int visit_next(struct trail *trail, struct error *err)
{
	struct level *level = &trail->items[trail->len - 1];
	struct walk_entry entry = { .dir_fd = level->fd,
				    .name = level->names.items[level->next++] };

	buf_truncate(&trail->path, level->path_len);
	if (level->path_len)
		buf_add_char(&trail->path, '/');
	buf_add_str(&trail->path, entry.name);
	entry.path = trail->path.data;

	for (int i = 0; i < MAX_REPLACEMENTS; i++) {
		if (examine(entry.dir_fd, entry.name, &entry.stat) < 0)
			return unreadable(trail, err);
		entry.is_mount = is_mount(&entry.stat);
		enum walk_step step = trail->walker->visit(trail->walker, &entry, err);
		if (step == WALK_FAIL)
			return -1;
		if (step == WALK_SKIP || entry.is_mount || !S_ISDIR(entry.stat.stx_mode))
			return 0;
		enum entering outcome = enter(trail, &entry, err);
		if (outcome != ENTER_REPLACED)
			return outcome == ENTER_FAILED ? -1 : 0;
	}
	errno = ESTALE;
	return unreadable(trail, err);
}

static int leave(struct trail *trail, struct error *err)
{
	struct level *level = &trail->items[trail->len - 1];
	struct level *parent = level - 1;

	buf_truncate(&trail->path, level->path_len);
	/* If the folder was moved meanwhile, its ".." is somewhere that we have no business. */
	if (parent != trail->items && parent->fd < 0) {
		parent->fd = open_folder(level->fd, "..");
		if (parent->fd < 0 || !is_same_folder(parent->fd, &parent->stat))
			return err_set(err, "'%s' was moved while it was being read",
				       trail->path.data);
	}
	const struct walk_entry entry = {
		.dir_fd = parent->fd,
		.name = parent->names.items[parent->next - 1],
		.path = trail->path.data,
		.stat = level->stat,
	};
	pop(trail);
	return trail->walker->leave ? trail->walker->leave(trail->walker, &entry, err) : 0;
}

static int follow(struct trail *trail, struct error *err)
{
	for (;;) {
		const struct level *level = &trail->items[trail->len - 1];
		bool exhausted = level->next == level->names.len;

		if (exhausted && trail->len == 1)
			return 0;
		if ((exhausted ? leave(trail, err) : visit_next(trail, err)) < 0)
			return -1;
	}
}

int walk(int root_fd, struct walker *walker, struct error *err)
{
	/* A descriptor of our own: the caller's may be O_PATH, or have a position in the list. */
	auto_close int fd = fs_open_dir(root_fd, ".", err);
	AUTO(trail) trail = { .walker = walker };

	if (fd < 0)
		return -1;
	struct level *root = VEC_PUSH(&trail);
	root->fd = fd;
	return fs_list(fd, &root->names, err) < 0 ? -1 : follow(&trail, err);
}

int walk_named(int dir_fd, const char *name, struct walker *walker, struct error *err)
{
	AUTO(trail) trail = { .walker = walker };

	/* With a final slash the kernel would follow a link; the dots are other folders. */
	if (str_in(path_basename(name), ARGV("", ".", "..")))
		return err_set(err, "'%s' does not name an entry of a folder", name);
	struct level *root = VEC_PUSH(&trail);
	root->fd = dir_fd;
	strv_add(&root->names, name);
	return follow(&trail, err);
}
