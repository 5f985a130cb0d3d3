/* A fresh folder as the working folder of a test, and the shell to fill and inspect it. */
#pragma once

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/str.h"
#include "tests/unit/unit.h"

#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

/* Run a script that must succeed. The caller owns its output. */
static inline char *shell_output(const char *script)
{
	const struct proc_spec spec = { .argv = ARGV("sh", "-ec", script), .env = proc_environ() };
	AUTO(proc_result) result = { 0 };

	assert_int_equal(proc_run(&spec, &result, NULL), 0);
	if (result.status != 0)
		fail_msg("'%s' failed: %s", script, result.diagnostics.data);
	return buf_steal(&result.out);
}

static inline void shell(const char *script)
{
	free(shell_output(script));
}

static inline void assert_error_says(const struct error *err, const char *part)
{
	if (!strstr(str_or(err->message, ""), part))
		fail_msg("'%s' is not in the error '%s'", part, str_or(err->message, ""));
}

static inline int scratch_enter(void **state)
{
	char *dir = path_join(str_or(getenv("TMPDIR"), "/tmp"), "sessions-unit.XXXXXX");

	*state = dir;
	signal(SIGPIPE, SIG_IGN);
	return mkdtemp(dir) ? chdir(dir) : -1;
}

static inline int scratch_leave(void **state)
{
	auto_free char *dir = *state;

	if (chdir(dir) < 0)
		return -1;
	shell("chmod -Rf u+rwX . || true; find . -mindepth 1 -delete");
	return chdir("/") < 0 ? -1 : rmdir(dir);
}

/* Git gets an identity, and none of the machine's settings. */
static inline void isolate_git(void)
{
	setenv("GIT_CONFIG_GLOBAL", "/dev/null", 1);
	setenv("GIT_CONFIG_NOSYSTEM", "1", 1);
	setenv("GIT_AUTHOR_NAME", "Tester", 1);
	setenv("GIT_COMMITTER_NAME", "Tester", 1);
	setenv("EMAIL", "tester@example.com", 1);
}

static inline void skip_as_root(void)
{
	if (geteuid() != 0)
		return;
	print_message("permissions do not stop root\n");
	skip();
}

static inline void write_to_proc(const char *path, const char *text)
{
	auto_close int fd = open(path, O_WRONLY | O_CLOEXEC);

	assert_int_equal(fs_write_fd(fd, text, strlen(text)), 0);
}

/* Become root of a user namespace with private mounts, for good: such tests come last. */
static inline void allow_mounts(void)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0 || unshare(CLONE_NEWUTS) < 0) {
		print_message("kernel: no capabilities in a user namespace\n");
		skip();
	}
	auto_free char *uid_map = str_format("0 %u 1", uid);
	auto_free char *gid_map = str_format("0 %u 1", gid);
	write_to_proc("/proc/self/setgroups", "deny");
	write_to_proc("/proc/self/uid_map", uid_map);
	write_to_proc("/proc/self/gid_map", gid_map);
}

/* `name`, with a chain of `depth` folders below it. Each has a file on either side of the next. */
static inline void make_deep_tree(const char *name, int depth)
{
	assert_int_equal(fs_mkdirs(AT_FDCWD, name, 0755, NULL), 0);
	auto_close int fd = fs_open_dir(AT_FDCWD, name, NULL);

	for (int i = 0; i < depth; i++) {
		assert_int_equal(fs_create(fd, "a", "", 0, 0644, NULL), 0);
		assert_int_equal(fs_mkdirs(fd, "deeper", 0755, NULL), 0);
		assert_int_equal(fs_create(fd, "z", "", 0, 0644, NULL), 0);
		int below = fs_open_dir(fd, "deeper", NULL);
		fd_close(&fd);
		fd = below;
	}
}
