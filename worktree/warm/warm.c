#include "worktree/warm/warm.h"

#include <inttypes.h>
#include <linux/fs.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/statvfs.h>

#include "base/erase.h"
#include "base/fs.h"
#include "base/str.h"
#include "base/trace.h"
#include "base/units.h"
#include "worktree/checkout/spare.h"
#include "worktree/warm/relocate.h"
#include "worktree/warm/source_times.h"

/* Of all copies together, unless they share their blocks with the originals. */
#define MAX_BYTES (INT64_C(2) << 30)

enum {
	/* A copy crowds the disk if this many of it would not fit. */
	MIN_FREE_COPIES = 4,
	MAX_NAMED = 5,
};

struct warming {
	const struct workspace *space;
	struct warm *warm;
	int checkout, tree;
	int staged;      /* the copies of a spare, each named by its fingerprint; or -1 */
	bool is_staging; /* the copies go there, and not into the tree */
	struct strv told;
	bool has_output;
	struct timespec latest;
};

static void warming_free(struct warming *warming)
{
	fd_close(&warming->checkout);
	fd_close(&warming->tree);
	fd_close(&warming->staged);
	strv_free(&warming->told);
}

struct file_lists {
	struct file_list *items;
	size_t len, cap;
};

static void file_lists_free(struct file_lists *list)
{
	VEC_EACH(files, list)
		file_list_free(files);
	VEC_FREE(list);
}

static char *staged_name(const struct file_list *files)
{
	return str_format("%016" PRIx64, files->fingerprint);
}

static bool can_reflink(const struct warming *warming, const struct file_list *files)
{
	auto_close int to = openat(warming->tree, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);

	VEC_EACH(item, files) {
		auto_close int from =
			S_ISREG(item->mode)
				? fs_open_beneath(warming->checkout, item->path, O_RDONLY, NULL)
				: -1;

		if (from >= 0)
			return to >= 0 && ioctl(to, FICLONE, from) == 0;
	}
	return false;
}

static int check_room(const struct warming *warming, const struct file_lists *list, int64_t bytes,
		      struct error *err)
{
	auto_free char *size = units_size(bytes);
	auto_free char *name = staged_name(list->items);
	struct statvfs disk;
	bool is_large = warming->warm->bytes + bytes > MAX_BYTES;
	bool crowds = fstatvfs(warming->tree, &disk) == 0 &&
		      disk.f_bavail / MIN_FREE_COPIES < (uint64_t)bytes / disk.f_frsize;

	if ((!is_large && !crowds) || (warming->staged >= 0 && fs_exists(warming->staged, name)) ||
	    can_reflink(warming, list->items))
		return 0;
	return crowds ? err_set(err, "its %s would crowd the disk", size)
		      : err_set(err,
				"with its %s the copies would pass 2 GiB, and this disk has no "
				"reflinks",
				size);
}

/* As after `npm install ../lib`. */
static void mention_outward_links(const struct warming *warming, const struct file_list *files)
{
	const struct workspace *space = warming->space;

	VEC_EACH(item, files) {
		auto_free char *path = S_ISLNK(item->mode) && !strstr(item->path, "/.")
					       ? path_join(space->checkout, item->path)
					       : NULL;
		auto_free char *real = path ? realpath(path, NULL) : NULL;

		if (real && !path_within(real, space->checkout) && fs_is_dir(AT_FDCWD, real))
			strv_format(&warming->warm->notes,
				    "%s is a link to '%s', which the session sees only with "
				    "--allow-read.",
				    item->path, real);
	}
}

static int place(struct warming *warming, enum warm_kind kind, const struct file_list *files,
		 struct error *err)
{
	const char *path = files->items->path;
	auto_free char *name = staged_name(files);

	if (warming->is_staging) {
		if (file_list_copy(files, warming->checkout, warming->staged, name, warming->warm,
				   err) == 0)
			return 0;
		erase(warming->staged, name, NULL);
		return -1;
	}
	if (renameat2(warming->staged, name, warming->tree, path, RENAME_NOREPLACE) < 0) {
		if (warming->staged >= 0)
			trace("fallback: the spare has no copy of '%s' as it is now", path);
		if (file_list_copy(files, warming->checkout, warming->tree, path, warming->warm,
				   err) < 0)
			return -1;
	}
	VEC_EACH(item, files)
		if (item->changed.tv_sec > warming->latest.tv_sec ||
		    (item->changed.tv_sec == warming->latest.tv_sec &&
		     item->changed.tv_nsec > warming->latest.tv_nsec))
			warming->latest = item->changed;
	if (kind == KIND_NODE && warming->space->confined)
		mention_outward_links(warming, files);
	return relocate(warming->space, warming->warm->sibling, warming->tree, kind, files, err);
}

static int copy_group(struct warming *warming, const struct warm_group *group, struct error *err)
{
	AUTO(file_lists) list = { 0 };
	int64_t bytes = 0;

	VEC_EACH(path, &group->paths) {
		struct file_list *files = VEC_PUSH(&list);

		*files = (struct file_list){ 0 };
		if (file_list_take(files, warming->checkout, *path, warming->warm, err) < 0)
			return -1;
		bytes += files->bytes;
		list.len -= !files->len;
	}
	if (!list.len)
		return err_set(err, "its path is denied");
	if (check_room(warming, &list, bytes, err) < 0)
		return -1;
	VEC_EACH(files, &list)
		if (place(warming, group->kind, files, err) < 0)
			return -1;
	auto_free char *size = units_size(bytes);
	auto_free char *more = list.len > 1 ? str_format(" and %zu like it", list.len - 1) : NULL;
	strv_format(&warming->told, "%s%s (%s)", list.items->items->path, str_or(more, ""), size);
	strv_add_all(&warming->warm->copied, strv_argv(&group->paths));
	warming->warm->bytes += bytes;
	warming->has_output = warming->has_output || group->kind == KIND_BUILD;
	return 0;
}

static int copy_all(struct warming *warming, struct error *err)
{
	const struct workspace *space = warming->space;
	auto_free char *staged = path_join(space->dir, SPARE_COPIES);
	struct warm *warm = warming->warm;
	const char *from = warm->sibling ? warm->sibling->tree : space->checkout;
	AUTO(warm_groups) groups = { 0 };

	if (warm->warmth != WARM_NONE)
		candidates_find(space, from, warm->warmth, &groups, &warm->notes);
	if (!groups.len)
		return 0;
	if (warming->is_staging && fs_mkdirs(AT_FDCWD, staged, 0700, err) < 0)
		return -1;
	warming->staged = fs_open_dir(AT_FDCWD, staged, NULL);
	warming->checkout = fs_open_dir(AT_FDCWD, from, err);
	warming->tree = warming->checkout < 0 ? -1 : fs_open_dir(AT_FDCWD, space->tree, err);
	if (warming->tree < 0)
		return -1;
	VEC_EACH(group, &groups) {
		auto_error why = { 0 };

		if (copy_group(warming, group, &why) == 0)
			continue;
		strv_format(&warm->notes, "Not copied: %s, since %s.", *group->paths.items,
			    why.message);
		if (erase_below(space->tree, strv_argv(&group->paths), err) < 0)
			return -1;
	}
	strv_sort(&warm->copied);
	return 0;
}

static void tell(const struct warming *warming)
{
	const struct strv *told = &warming->told;
	auto_buf line = { 0 };

	for (size_t i = 0; i < told->len && i < MAX_NAMED; i++)
		buf_format(
			&line, "%s%s",
			i ? ", "
			  : (warming->warm->sibling ? "Copied: " : "Copied from your checkout: "),
			told->items[i]);
	if (told->len > MAX_NAMED)
		buf_format(&line, ", and %zu more", told->len - MAX_NAMED);
	if (told->len)
		strv_format(&warming->warm->notes, "%s.", line.data);
	if (warming->has_output)
		strv_add(&warming->warm->notes,
			 "Build output may have secrets built into it, and it names your "
			 "checkout's paths. "
			 "Build in the session: from the host, a build would use your checkout.");
}

int warm_copy(const struct workspace *space, struct warm *warm, struct error *err)
{
	TRACE_STEP();
	AUTO(warming) warming = {
		.space = space, .warm = warm, .checkout = -1, .tree = -1, .staged = -1
	};
	auto_free char *staged = path_join(space->dir, SPARE_COPIES);
	auto_free char *record = path_join(space->dir, WARM_RECORD);

	if (copy_all(&warming, err) < 0 ||
	    (warming.has_output && source_times_set(space, warming.latest, err) < 0))
		return err_wrap(err, "cannot copy from your checkout (--cold does without)");
	if (warm->copied.len && fs_save_list(AT_FDCWD, record, &warm->copied, err) < 0)
		return -1;
	tell(&warming);
	return erase(AT_FDCWD, staged, err);
}

void warm_stage(const struct workspace *spare, struct warm *warm)
{
	AUTO(warming) warming = { .space = spare,
				  .warm = warm,
				  .checkout = -1,
				  .tree = -1,
				  .staged = -1,
				  .is_staging = true };

	copy_all(&warming, NULL);
}

void warm_free(struct warm *warm)
{
	strv_free(&warm->copied);
	strv_free(&warm->notes);
}
