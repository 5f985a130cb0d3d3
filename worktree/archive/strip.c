#include "worktree/archive/strip.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/erase.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"

/* The first byte of each record in a saved plan. A doomed path has the number of its area. */
enum record {
	RECORD_SECONDS = 's',
	RECORD_NANOSECONDS = 'n',
	RECORD_TRACKED = 'f',
	RECORD_DOOMED = '0',
};

static void add_records(struct buf *file, int kind, const struct strv *paths)
{
	VEC_EACH(path, paths) {
		buf_add_char(file, (char)kind);
		buf_add_record(file, *path);
	}
}

int strip_plan_save(const struct drop_plan *plan, int dir_fd, const char *name, struct error *err)
{
	auto_buf file = { 0 };

	buf_format(&file, "%c%lld", RECORD_SECONDS, (long long)plan->scanned.tv_sec);
	buf_add_char(&file, '\0');
	buf_format(&file, "%c%ld", RECORD_NANOSECONDS, plan->scanned.tv_nsec);
	buf_add_char(&file, '\0');
	add_records(&file, RECORD_TRACKED, &plan->tracked);
	for (int area = 0; area < AREA_COUNT; area++)
		add_records(&file, RECORD_DOOMED + area, &plan->doomed[area]);
	return fs_replace(dir_fd, name, file.data, file.len, 0600, err);
}

int strip_plan_load(struct drop_plan *plan, int dir_fd, const char *name, struct error *err)
{
	auto_strv records = { 0 };
	int64_t number = 0;

	if (fs_load_list(dir_fd, name, &records, err) < 0)
		return -1;
	VEC_EACH(record, &records) {
		const char *text = *record + 1;
		char kind = **record;

		if (kind == RECORD_TRACKED)
			strv_add(&plan->tracked, text);
		else if (kind >= RECORD_DOOMED && kind < RECORD_DOOMED + AREA_COUNT)
			strv_add(&plan->doomed[kind - RECORD_DOOMED], text);
		else if (kind == RECORD_SECONDS && str_to_int(text, &number))
			plan->scanned.tv_sec = number;
		else if (kind == RECORD_NANOSECONDS && str_to_int(text, &number))
			plan->scanned.tv_nsec = number;
		else
			return err_set(err, "the removal plan '%s' is damaged", name);
	}
	return 0;
}

mode_t strip_umask_of(const char *tree)
{
	auto_free char *dot_git = path_join(tree, ".git");
	struct stat st;
	mode_t allowed = lstat(dot_git, &st) == 0 ? st.st_mode & 0066 : 0044;

	return 0077 & ~(allowed | (allowed & 0044) >> 2);
}

struct stripper {
	struct walker walker;
	const struct drop_plan *plan;
	struct strv folders; /* those that a checkout of the plan's files would make; sorted */
	mode_t umask;
};

/* Git records one bit of a mode. Any other choice of the user's lives only in the file. */
static bool has_usual_mode(const struct stripper *stripper, const struct walk_entry *entry)
{
	mode_t mode = entry->stat.stx_mode;

	/* A folder gets this bit from the one above it. */
	if (S_ISDIR(mode))
		mode &= (mode_t)~S_ISGID;
	return S_ISLNK(mode) ||
	       (mode & ALLPERMS) == ((mode & S_IXUSR ? 0777 : 0666) & ~stripper->umask);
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
	const struct drop_plan *plan = stripper->plan;

	if (S_ISDIR(entry->stat.stx_mode))
		return strv_search(&stripper->folders, entry->path) ? WALK_ON : WALK_SKIP;
	if (!strv_search(&plan->tracked, entry->path) || !has_usual_mode(stripper, entry) ||
	    changed_since(entry, &plan->scanned))
		return WALK_ON;
	/* In a folder that the user has made read-only, the file simply stays. */
	if (unlinkat(entry->dir_fd, entry->name, 0) < 0 && errno != EACCES && errno != EPERM &&
	    errno != ENOENT)
		return err_sys(err, "cannot delete '%s'", entry->path);
	return WALK_ON;
}

static int leave(struct walker *self, const struct walk_entry *entry, UNUSED struct error *err)
{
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

static int strip_tracked(const char *tree, const struct drop_plan *plan, struct error *err)
{
	struct stripper stripper = {
		.walker = { .visit = visit,
			    .leave = leave,
			    .skip_unreadable = true,
			    .threaded = true,
			    .waits_for_disk = true },
		.plan = plan,
		.umask = strip_umask_of(tree),
	};
	auto_close int top = fs_open_dir(AT_FDCWD, tree, err);

	if (top < 0)
		return -1;
	list_folders(&plan->tracked, &stripper.folders);
	int outcome = walk(top, &stripper.walker, err);
	strv_free(&stripper.folders);
	return outcome;
}

int strip_session(const struct workspace *space, const char *tree, const struct drop_plan *plan,
		  struct error *err)
{
	const char *const tops[] = {
		[AREA_TREE] = tree, [AREA_HOME] = space->home, [AREA_TMP] = space->tmp
	};

	for (enum area area = 0; area < AREA_COUNT; area++)
		if (fs_exists(AT_FDCWD, tops[area]) &&
		    erase_below(tops[area], strv_argv(&plan->doomed[area]), err) < 0)
			return -1;
	return plan->tracked.len && fs_exists(AT_FDCWD, tree) ? strip_tracked(tree, plan, err) : 0;
}
