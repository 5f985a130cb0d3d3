#include "worktree/strip.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"
#include "worktree/erase.h"
#include "worktree/lfs.h"

enum {
	PLAN_LIMIT = 1024 * 1024 * 1024
};

/* The first byte of each record in a saved plan. */
enum record {
	RECORD_SECONDS = 's',
	RECORD_NANOSECONDS = 'n',
	RECORD_FILE = 'f',
	RECORD_CACHE = 'c'
};

struct timespec strip_now(void)
{
	struct timespec now;

	/* The clock that stamps files, which lags behind the precise one. */
	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	return now;
}

/* A filter may drop content on the way in, or need a server on the way out. */
static int list_filtered(const struct view *view, const char *folder, struct strv *filtered,
			 struct error *err)
{
	auto_buf out = { 0 };
	size_t offset = 0;

	if (git_run(&view->git, err,
		    .args = ARGV("ls-files", "-z", "--", ":(exclude,attr:!filter)"),
		    .out = &out) < 0)
		return -1;
	for (const char *path; (path = buf_next_record(&out, &offset));)
		strv_add_owned(filtered, path_join(folder, path));
	strv_sort(filtered);
	return 0;
}

int strip_plan_make(const struct view *view, const struct survey *survey, struct timespec surveyed,
		    struct strip_plan *plan, struct error *err)
{
	const struct tree_status *status = &survey->status;
	auto_strv filtered = { 0 };
	auto_strv doubtful = { 0 };

	if (list_filtered(view, "", &filtered, err) < 0)
		return -1;
	VEC_EACH(part, &survey->parts) {
		AUTO(view) inner = { 0 };

		view_submodule(view, part->submodule->sides, part->path, &inner);
		if (list_filtered(&inner, part->path, &filtered, err) < 0)
			return -1;
	}
	plan->surveyed = surveyed;
	VEC_EACH(path, &status->files)
		if (!strv_search(&status->changed, *path) && !strv_search(&status->flagged, *path))
			strv_add(strv_search(&filtered, *path) ? &doubtful : &plan->files, *path);
	if (lfs_pin_files(view, &doubtful, &plan->files, err) < 0)
		return -1;
	strv_sort(&plan->files);
	strip_find_caches(survey, &plan->caches);
	return 0;
}

void strip_find_caches(const struct survey *survey, struct strv *caches)
{
	VEC_EACH(cache, &survey->caches) {
		bool holds_repository = false;

		VEC_EACH(repository, &survey->repositories)
			holds_repository = holds_repository || path_within(*repository, *cache);
		if (!holds_repository)
			strv_add(caches, *cache);
	}
}

static void add_records(struct buf *file, enum record kind, const struct strv *paths)
{
	VEC_EACH(path, paths) {
		buf_add_char(file, (char)kind);
		buf_add_record(file, *path);
	}
}

int strip_plan_save(const struct strip_plan *plan, int dir_fd, const char *name, struct error *err)
{
	auto_buf file = { 0 };

	buf_format(&file, "%c%lld", RECORD_SECONDS, (long long)plan->surveyed.tv_sec);
	buf_add_char(&file, '\0');
	buf_format(&file, "%c%ld", RECORD_NANOSECONDS, plan->surveyed.tv_nsec);
	buf_add_char(&file, '\0');
	add_records(&file, RECORD_FILE, &plan->files);
	add_records(&file, RECORD_CACHE, &plan->caches);
	return fs_replace(dir_fd, name, file.data, file.len, 0600, err);
}

int strip_plan_load(struct strip_plan *plan, int dir_fd, const char *name, struct error *err)
{
	auto_buf file = { 0 };
	size_t offset = 0;
	int64_t number = 0;

	if (fs_read(dir_fd, name, PLAN_LIMIT, &file, err) < 0)
		return -1;
	for (const char *record; (record = buf_next_record(&file, &offset));) {
		if (*record == RECORD_FILE || *record == RECORD_CACHE)
			strv_add(*record == RECORD_FILE ? &plan->files : &plan->caches, record + 1);
		else if (*record == RECORD_SECONDS && str_to_int(record + 1, &number))
			plan->surveyed.tv_sec = number;
		else if (*record == RECORD_NANOSECONDS && str_to_int(record + 1, &number))
			plan->surveyed.tv_nsec = number;
		else
			return err_set(err, "the removal plan '%s' is damaged", name);
	}
	return 0;
}

void strip_plan_free(struct strip_plan *plan)
{
	strv_free(&plan->files);
	strv_free(&plan->caches);
}

struct stripper {
	struct walker walker;
	const struct strip_plan *plan;
	struct strv folders; /* those that a checkout of the plan's files would make; sorted */
	mode_t usual;        /* a folder's mode under the umask that the tree was made with */
};

/* Git records one bit of a mode. Any other choice of the user's lives only in the file. */
static bool has_usual_mode(const struct stripper *stripper, const struct walk_entry *entry)
{
	mode_t mode =
		entry->stat.stx_mode & (S_ISDIR(entry->stat.stx_mode) ? ACCESSPERMS : ALLPERMS);

	if (S_ISLNK(entry->stat.stx_mode) || mode == stripper->usual || mode == 0755)
		return true;
	return S_ISREG(entry->stat.stx_mode) && (mode == (stripper->usual & 0666) || mode == 0644);
}

static bool changed_since(const struct walk_entry *entry, const struct timespec *when)
{
	const struct statx_timestamp *changed = &entry->stat.stx_ctime;

	return changed->tv_sec != when->tv_sec ? changed->tv_sec > when->tv_sec
					       : changed->tv_nsec >= when->tv_nsec;
}

static enum walk_step visit(struct walker *self, const struct walk_entry *entry, struct error *err)
{
	const struct stripper *stripper = CONTAINER_OF(self, struct stripper, walker);
	const struct strip_plan *plan = stripper->plan;

	if (S_ISDIR(entry->stat.stx_mode))
		return strv_search(&stripper->folders, entry->path) ? WALK_ON : WALK_SKIP;
	if (!strv_search(&plan->files, entry->path) || !has_usual_mode(stripper, entry) ||
	    changed_since(entry, &plan->surveyed))
		return WALK_ON;
	/* In a folder that the user has made read-only, the file simply stays. */
	if (unlinkat(entry->dir_fd, entry->name, 0) < 0 && errno != EACCES && errno != ENOENT)
		return err_sys(err, "cannot delete '%s'", entry->path);
	return WALK_ON;
}

static int leave(struct walker *self, const struct walk_entry *entry, struct error *err)
{
	(void)err;
	/* This fails, as it should, wherever something has stayed. */
	if (has_usual_mode(CONTAINER_OF(self, struct stripper, walker), entry))
		unlinkat(entry->dir_fd, entry->name, AT_REMOVEDIR);
	return 0;
}

static void list_folders(const struct strv *files, struct strv *folders)
{
	const char *previous = "";

	VEC_EACH(file, files) {
		for (const char *slash = *file; (slash = strchr(slash, '/')); slash++)
			if (strncmp(*file, previous, (size_t)(slash - *file) + 1) != 0)
				strv_add_owned(folders, str_ndup(*file, (size_t)(slash - *file)));
		previous = *file;
	}
	strv_sort(folders);
}

int strip_paths(const char *root, const char *const *paths, struct error *err)
{
	auto_close int top = fs_open_dir(AT_FDCWD, root, err);

	if (top < 0)
		return -1;
	for (; *paths; paths++) {
		auto_free char *parent = path_dirname(*paths);
		auto_close int dir = fs_open_beneath(top, parent, O_DIRECTORY, NULL);

		if (dir >= 0 && faccessat(dir, ".", W_OK, 0) == 0 &&
		    erase(dir, path_basename(*paths), err) < 0)
			return -1;
	}
	return 0;
}

int strip_tree(const char *tree, const struct strip_plan *plan, struct error *err)
{
	struct stripper stripper = { .walker = { .visit = visit, .leave = leave, .threaded = true },
				     .plan = plan };
	auto_close int top = fs_open_dir(AT_FDCWD, tree, err);
	struct stat st;

	if (top < 0)
		return -1;
	if (fstat(top, &st) < 0 || fchmod(top, st.st_mode | S_IRWXU) < 0)
		return err_sys(err, "cannot write in '%s'", tree);
	if (strip_paths(tree, strv_argv(&plan->caches), err) < 0)
		return -1;
	stripper.usual = (st.st_mode & ACCESSPERMS) | S_IRWXU;
	list_folders(&plan->files, &stripper.folders);
	int outcome = walk(top, &stripper.walker, err);
	strv_free(&stripper.folders);
	return outcome;
}
