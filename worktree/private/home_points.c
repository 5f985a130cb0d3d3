#include "worktree/private/home_points.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

/* In the session's folder: each path that we made, and then its link's text or an empty one. */
#define RECORD "home-points"

int home_points_open(struct home_points *points, const struct workspace *space, struct error *err)
{
	auto_free char *path = path_join(space->dir, RECORD);

	/* On a full disk the sandbox starts without a record, and the points stay. */
	points->record = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
	points->home = fs_open_dir(AT_FDCWD, space->home, err);
	return points->home < 0 ? -1 : 0;
}

static bool fits(int folder, const char *name, const struct stat *st, enum point_kind kind,
		 const char *text)
{
	if (kind == POINT_FOLDER || kind == POINT_FILE)
		return kind == POINT_FOLDER ? S_ISDIR(st->st_mode) : S_ISREG(st->st_mode);
	auto_free char *found = fs_read_link(folder, name);
	return kind == POINT_WEAK_LINK || str_eq(found, text);
}

static int move_aside(struct home_points *points, int folder, const char *path)
{
	for (unsigned number = 1;; number++) {
		auto_free char *aside = str_format("%s.moved-%u", path, number);

		if (renameat2(folder, path_basename(path), folder, path_basename(aside),
			      RENAME_NOREPLACE) == 0) {
			strv_add(&points->moved, aside);
			return 0;
		}
		if (errno != EEXIST)
			return -1;
	}
}

static int make(int folder, const char *name, enum point_kind kind, const char *text)
{
	if (kind == POINT_FOLDER)
		return mkdirat(folder, name, 0755);
	return kind == POINT_FILE ? mknodat(folder, name, S_IFREG | 0644, 0)
				  : symlinkat(text, folder, name);
}

/* The agent may have taken our rights to a folder, as its owner. */
static int open_folder(int home, const char *path)
{
	auto_close int folder = fs_open_beneath(home, path, O_PATH | O_DIRECTORY, NULL);
	struct stat st;

	if (folder >= 0 && fstat(folder, &st) == 0 && (st.st_mode & S_IRWXU) != S_IRWXU) {
		auto_free char *itself = str_format("/proc/self/fd/%d", folder);

		chmod(itself, (st.st_mode & ALLPERMS) | S_IRWXU);
	}
	return fd_steal(&folder);
}

int home_points_add(struct home_points *points, const char *path, enum point_kind kind,
		    const char *text, struct error *err)
{
	auto_free char *parent = path_dirname(path);
	const char *name = path_basename(path);
	auto_close int folder = open_folder(points->home, parent);
	auto_buf entry = { 0 };
	struct stat st;

	if (folder < 0 && !str_eq(parent, ".")) {
		if (home_points_add(points, parent, POINT_FOLDER, NULL, err) < 0)
			return -1;
		folder = open_folder(points->home, parent);
	}
	bool taken = fstatat(folder, name, &st, AT_SYMLINK_NOFOLLOW) == 0;
	if (taken && fits(folder, name, &st, kind, text))
		return 0;
	if ((taken && move_aside(points, folder, path) < 0) || make(folder, name, kind, text) < 0)
		return err_sys(err, "cannot make '~/%s' in the session's home", path);
	buf_add_record(&entry, path);
	buf_add_record(&entry, str_or(text, ""));
	fs_write_fd(points->record, entry.data, entry.len);
	return 0;
}

void home_points_free(struct home_points *points)
{
	fd_close(&points->home);
	fd_close(&points->record);
	strv_free(&points->moved);
}

static void take_away(int home, const char *path, const char *text)
{
	auto_free char *parent = path_dirname(path);
	auto_close int folder = fs_open_beneath(home, parent, O_PATH | O_DIRECTORY, NULL);
	const char *name = path_basename(path);
	auto_free char *found = *text ? fs_read_link(folder, name) : NULL;
	struct stat st;

	if (fstatat(folder, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return;
	if (*text ? str_eq(found, text)
		  : S_ISDIR(st.st_mode) || (S_ISREG(st.st_mode) && !st.st_size))
		unlinkat(folder, name, S_ISDIR(st.st_mode) ? AT_REMOVEDIR : 0);
}

void home_points_clear(const struct workspace *space)
{
	auto_free char *path = path_join(space->dir, RECORD);
	auto_strv entries = { 0 };

	fs_load_list(AT_FDCWD, path, &entries, NULL);
	auto_close int home = entries.len ? fs_open_dir(AT_FDCWD, space->home, NULL) : -1;
	for (size_t i = entries.len / 2; home >= 0 && i--;)
		take_away(home, entries.items[2 * i], entries.items[2 * i + 1]);
	unlink(path);
}
