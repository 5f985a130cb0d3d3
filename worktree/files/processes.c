#include "worktree/files/processes.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

enum {
	MAPS_LIMIT = 64 * 1024 * 1024,
	NAME_LIMIT = 256,
};

struct scan {
	struct tree_users *users;
	struct strv roots;
	pid_t pid;
};

/* The kernel reports paths with their links resolved. */
static char *resolve(const char *path)
{
	char *resolved = realpath(path, NULL);

	return resolved ? resolved : str_dup(path);
}

static void record(struct scan *scan, const char *path)
{
	struct tree_users *users = scan->users;
	const struct tree_use *last = users->len ? &users->items[users->len - 1] : NULL;

	if (last && last->pid == scan->pid && str_eq(last->path, path))
		return;
	for (size_t i = 0; i < scan->roots.len; i++) {
		if (path_within(path, scan->roots.items[i])) {
			*VEC_PUSH(users) = (struct tree_use){ str_dup(path), scan->pid };
			return;
		}
	}
}

static int record_link(struct scan *scan, int dir_fd, const char *name)
{
	char target[PATH_MAX + 1]; /* /proc gives no longer ones */
	ssize_t len = readlinkat(dir_fd, name, target, sizeof(target) - 1);

	if (len < 0)
		return -1;
	target[len] = '\0';
	record(scan, target);
	return 0;
}

/* Returns the open folder, or -1 and no names. */
static int list_folder(int dir_fd, const char *name, struct strv *names)
{
	int fd = fs_open_dir(dir_fd, name, NULL);

	if (fd >= 0)
		fs_list(fd, names, NULL);
	return fd;
}

static void record_open_files(struct scan *scan, int task_fd)
{
	auto_strv numbers = { 0 };
	auto_close int fd = list_folder(task_fd, "fd", &numbers);

	for (size_t i = 0; i < numbers.len; i++)
		record_link(scan, fd, numbers.items[i]);
}

static void record_mappings(struct scan *scan, int task_fd)
{
	auto_buf maps = { 0 };

	fs_read(task_fd, "maps", MAPS_LIMIT, &maps, NULL);
	char *cursor = buf_str(&maps);
	for (const char *line; (line = str_next(&cursor, '\n'));) {
		const char *path = strchr(line, '/');

		if (path)
			record(scan, path);
	}
}

/* Returns false if this thread has ended, so that another must speak for the process. */
static bool scan_task(struct scan *scan, int task_fd)
{
	if (record_link(scan, task_fd, "cwd") < 0 && errno != ENAMETOOLONG)
		return errno != ENOENT;
	record_link(scan, task_fd, "root");
	record_link(scan, task_fd, "exe");
	record_open_files(scan, task_fd);
	record_mappings(scan, task_fd);
	return true;
}

/* Most processes are, and this tells in one call. */
static bool is_closed_to_us(int proc_fd, const char *pid)
{
	auto_free char *link = str_format("%s/cwd", pid);
	char first;

	return readlinkat(proc_fd, link, &first, 1) < 0 && errno == EACCES;
}

static void scan_process(struct scan *scan, int proc_fd, const char *pid)
{
	auto_close int process_fd = fs_open_dir(proc_fd, pid, NULL);
	auto_strv threads = { 0 };

	if (process_fd < 0 || scan_task(scan, process_fd))
		return;
	auto_close int threads_fd = list_folder(process_fd, "task", &threads);
	for (size_t i = 0; i < threads.len; i++) {
		auto_close int task_fd = fs_open_dir(threads_fd, threads.items[i], NULL);

		if (task_fd >= 0 && scan_task(scan, task_fd))
			return;
	}
}

void tree_users_scan(struct tree_users *users, const char *const *roots)
{
	struct scan scan = { .users = users };
	auto_strv names = { 0 };
	auto_close int proc_fd = list_folder(AT_FDCWD, "/proc", &names);
	pid_t self = getpid();

	for (; *roots; roots++)
		strv_add_owned(&scan.roots, resolve(*roots));
	for (size_t i = 0; i < names.len; i++) {
		int64_t pid = 0;

		if (!str_to_int(names.items[i], &pid) || pid == self ||
		    is_closed_to_us(proc_fd, names.items[i]))
			continue;
		scan.pid = (pid_t)pid;
		scan_process(&scan, proc_fd, names.items[i]);
	}
	strv_free(&scan.roots);
}

static char *describe(pid_t pid)
{
	auto_free char *path = str_format("/proc/%d/comm", pid);
	auto_buf name = { 0 };

	fs_read(AT_FDCWD, path, NAME_LIMIT, &name, NULL);
	return str_format("%s (pid %d)", str_or(str_trim(buf_str(&name)), "a process"), pid);
}

char *tree_users_find(const struct tree_users *users, const char *dir)
{
	if (!users->len)
		return NULL;
	auto_free char *resolved = resolve(dir);
	VEC_EACH(use, users)
		if (path_within(use->path, resolved))
			return describe(use->pid);
	return NULL;
}

void tree_users_free(struct tree_users *users)
{
	VEC_EACH(use, users)
		free(use->path);
	VEC_FREE(users);
}
