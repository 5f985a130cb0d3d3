#include "worktree/warm/file_list.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/parallel.h"
#include "base/secrets.h"
#include "base/str.h"
#include "base/walk.h"

enum {
	BLOCK_BYTES = 512,
	SETTINGS_LIMIT = 1024 * 1024,
	/* One worker takes this many in a row, so that two seldom wait for the same folder. */
	BATCH_ITEMS = 256,
};

static const char *const token_files[] = { ".npmrc",  ".yarnrc", "pip.conf",
					   ".pypirc", ".netrc",  NULL };
/* In node_modules: what bundlers leave there is build output. */
static const char *const bundler_caches[] = { ".cache", ".vite", ".vite-temp", ".tmp", NULL };

struct lister {
	struct walker walker;
	const struct warm *warm;
	const char *folder; /* that holds the root of the walk */
	struct {
		_Alignas(PARALLEL_CACHE_LINE) struct file_list part;
	} workers[PARALLEL_MAX_WORKERS];
};

static bool holds_password(const struct walk_entry *entry)
{
	auto_buf text = { 0 };

	return fs_read_beneath(entry->dir_fd, entry->name, SETTINGS_LIMIT, &text, NULL) < 0 ||
	       secret_in_text(buf_str(&text));
}

static bool is_left_out(const struct warm *warm, const struct walk_entry *entry, const char *path)
{
	mode_t mode = entry->stat.stx_mode;

	if (entry->is_mount || (warm->denied && warm->denied->holds(warm->denied, path)))
		return true;
	if (S_ISDIR(mode)) {
		auto_free char *above = *entry->name == '.' ? path_dirname(path) : NULL;

		return above && warm->warmth != WARM_ALL && str_in(entry->name, bundler_caches) &&
		       str_eq(path_basename(above), "node_modules");
	}
	return !(S_ISREG(mode) || S_ISLNK(mode)) || str_in(entry->name, token_files) ||
	       (secret_is_env_file(entry->name) && !secret_is_env_template(entry->name)) ||
	       (str_ends(path, "/.git/config") && holds_password(entry));
}

static enum walk_step list_entry(struct walker *walker, const struct walk_entry *entry,
				 struct error *err UNUSED)
{
	struct lister *lister = CONTAINER_OF(walker, struct lister, walker);
	struct file_list *part = &lister->workers[entry->worker].part;
	const struct statx *stat = &entry->stat;
	auto_free char *path = str_eq(lister->folder, ".") ? str_dup(entry->path)
							   : path_join(lister->folder, entry->path);

	if (is_left_out(lister->warm, entry, path))
		return WALK_SKIP;
	/* A folder's times move with what is left out of it, and its entries speak for it. */
	uint64_t state = S_ISDIR(stat->stx_mode)
				 ? 0
				 : stat->stx_ino + stat->stx_size +
					   (uint64_t)stat->stx_ctime.tv_sec * 1000000000 +
					   stat->stx_ctime.tv_nsec;
	part->fingerprint += str_hash(path) * (2 * state + 1);
	part->bytes += (int64_t)stat->stx_blocks * BLOCK_BYTES;
	*VEC_PUSH(part) = (struct listed_file){
		STEAL(path), stat->stx_mode, { stat->stx_mtime.tv_sec, stat->stx_mtime.tv_nsec }
	};
	return WALK_ON;
}

static int by_path(const void *left, const void *right)
{
	return strcmp(((const struct listed_file *)left)->path,
		      ((const struct listed_file *)right)->path);
}

int file_list_take(struct file_list *files, int checkout, const char *path, const struct warm *warm,
		   struct error *err)
{
	auto_free char *folder = path_dirname(path);
	auto_close int dir = fs_open_beneath(checkout, folder, O_DIRECTORY, err);
	struct lister lister = { .walker = { .visit = list_entry, .threaded = true },
				 .warm = warm,
				 .folder = folder };
	int outcome = dir < 0 ? -1 : walk_named(dir, path_basename(path), &lister.walker, err);

	for (size_t i = 0; i < ARRAY_LEN(lister.workers); i++) {
		struct file_list *part = &lister.workers[i].part;

		VEC_EACH(item, part)
			*VEC_PUSH(files) = *item;
		files->bytes += part->bytes;
		files->fingerprint += part->fingerprint;
		free(part->items);
	}
	if (files->len)
		qsort(files->items, files->len, sizeof(*files->items), by_path);
	return outcome;
}

struct copier {
	struct parallel job;
	const struct file_list *files;
	const struct warm *warm;
	int checkout, to;
	const char *name;
};

static char *target_of(const struct copier *copier, const struct listed_file *item)
{
	return str_format("%s%s", copier->name, item->path + strlen(copier->files->items->path));
}

static int copy_file(const struct copier *copier, const struct listed_file *item, struct error *err)
{
	auto_free char *target = target_of(copier, item);
	auto_close int from = fs_open_beneath(copier->checkout, item->path, O_RDONLY, err);

	if (from < 0)
		return -1;
	auto_close int to = openat(copier->to, target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
				   item->mode & ACCESSPERMS);
	if (to < 0 || fs_copy_fd(from, to) < 0 ||
	    futimens(to, (struct timespec[]){ item->changed, item->changed }) < 0)
		return err_sys(err, "cannot copy '%s'", item->path);
	return 0;
}

static int copy_batch(struct parallel *job, size_t index, size_t worker, struct error *err)
{
	const struct copier *copier = CONTAINER_OF(job, struct copier, job);
	const struct file_list *files = copier->files;
	size_t first = index * BATCH_ITEMS;

	if (worker == 0 && copier->warm->progress && files->len > 1)
		copier->warm->progress("Copying", files->items->path, first, files->len);
	for (size_t i = first; i < first + BATCH_ITEMS && i < files->len; i++)
		if (S_ISREG(files->items[i].mode) && copy_file(copier, &files->items[i], err) < 0)
			return -1;
	return 0;
}

static int copy_link(const struct copier *copier, const struct listed_file *item, struct error *err)
{
	auto_free char *target = target_of(copier, item);
	auto_free char *text = fs_read_link(copier->checkout, item->path);

	if (!text || symlinkat(text, copier->to, target) < 0)
		return err_sys(err, "cannot copy the link '%s'", item->path);
	return 0;
}

/* Links come last, so that nothing is ever written through one. */
int file_list_copy(const struct file_list *files, int checkout, int to, const char *name,
		   const struct warm *warm, struct error *err)
{
	struct copier copier = { { copy_batch }, files, warm, checkout, to, name };

	VEC_EACH(item, files) {
		auto_free char *target = S_ISDIR(item->mode) ? target_of(&copier, item) : NULL;

		if (target && mkdirat(to, target, (item->mode & ACCESSPERMS) | S_IRWXU) < 0)
			return err_sys(err, "cannot copy the folder '%s'", item->path);
	}
	if (parallel_each(&copier.job, (files->len + BATCH_ITEMS - 1) / BATCH_ITEMS, err) < 0)
		return -1;
	VEC_EACH(item, files)
		if (S_ISLNK(item->mode) && copy_link(&copier, item, err) < 0)
			return -1;
	return 0;
}

void file_list_free(struct file_list *files)
{
	VEC_EACH(item, files)
		free(item->path);
	VEC_FREE(files);
}
