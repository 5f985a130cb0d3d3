#include "sandbox/features.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "sandbox/filter.h"
#include "sandbox/namespace.h"

enum { SETTING_LIMIT = 4096 };

static int try_openat2(void)
{
	return fs_open_beneath(AT_FDCWD, ".", O_PATH, NULL) < 0 && errno != EACCES ? -1 : 0;
}

static int try_pidfd(void)
{
	return syscall(SYS_pidfd_open, getpid(), 0) < 0 ? -1 : 0;
}

static int try_seccomp(void)
{
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ? -1 : filter_install(NULL);
}

static int try_user_namespace(void)
{
	return unshare(CLONE_NEWUSER);
}

static int try_other_namespaces(void)
{
	auto_error err = { 0 };

	if (namespace_enter(&err) == 0)
		return 0;
	errno = err.errnum;
	return -1;
}

/* With no attributes to read, a kernel that has the call and allows it says EINVAL. */
static int try_mount_api(void)
{
	if (try_other_namespaces() < 0 || syscall(SYS_fsopen, "tmpfs", 0) < 0)
		return -1;
	return syscall(SYS_mount_setattr, -1, "", 0, NULL, 0) < 0 && errno != EINVAL ? -1 : 0;
}

/* Runs `attempt` in a child, and fails with the errno that it failed with. */
static int in_child(int (*attempt)(void))
{
	int status = 0;
	pid_t child = fork();

	if (child == 0)
		_exit(attempt() == 0 ? 0 : (errno ? errno : EPERM));
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return -1;
	errno = WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
	return errno ? -1 : 0;
}

static int mount_proc(void)
{
	if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		return -1;
	return mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL);
}

static int try_proc(void)
{
	return try_other_namespaces() < 0 ? -1 : in_child(mount_proc);
}

/* An approved `request --read` shares the session's proxy, which tells networks apart by this. */
static int try_network_cookie(void)
{
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);
	uint64_t cookie = 0;

	if (getsockopt(fd, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &(socklen_t){ sizeof(cookie) }) ==
	    0)
		return 0;
	errno = ENOSYS;
	return -1;
}

const struct feature features[] = {
	{ "openat2", try_openat2 },
	{ "pidfd", try_pidfd },
	{ "seccomp filters", try_seccomp },
	{ "user namespaces", try_user_namespace },
	{ "mount, pid, ipc, uts and network namespaces", try_other_namespaces },
	{ "the mount API of Linux 5.12", try_mount_api },
	{ "a private /proc", try_proc },
	{ "network cookies", try_network_cookie },
	{ 0 },
};

int feature_try(const struct feature *feature, struct error *err)
{
	return in_child(feature->attempt) < 0
		       ? err_sys(err, "the sandbox cannot use %s", feature->name)
		       : 0;
}

static bool file_has(const char *path, const char *start, const char *anywhere)
{
	auto_buf text = { 0 };

	return fs_read(AT_FDCWD, path, SETTING_LIMIT, &text, NULL) == 0 &&
	       str_starts(text.data, start) && strstr(text.data, anywhere);
}

/*
 * Ubuntu restricts every program that has no profile. Elsewhere, a profile that is being enforced
 * may. Once ours applies, AppArmor is not the cause.
 */
static bool apparmor_restricts(void)
{
	const char *label = "/proc/self/attr/apparmor/current";

	if (file_has(label, "sessions (unconfined)", ""))
		return false;
	return file_has(label, "", " (enforce)") ||
	       file_has("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1", "");
}

static void surroundings_read(struct surroundings *found)
{
	*found = (struct surroundings){
		.apparmor_restricts = apparmor_restricts(),
		.in_container = fs_exists(AT_FDCWD, "/.dockerenv") ||
				fs_exists(AT_FDCWD, "/run/.containerenv"),
		/* WSL 2 is a real Linux, and spells it in lower case. */
		.wsl1 = file_has("/proc/sys/kernel/osrelease", "", "-Microsoft"),
		.namespaces_off = file_has("/proc/sys/user/max_user_namespaces", "0", "") ||
				  file_has("/proc/sys/kernel/unprivileged_userns_clone", "0", ""),
	};
}

/* For what no AppArmor profile would mend, or NULL. */
static const char *kernel_remedy(const struct surroundings *found, int errnum)
{
	if (found->wsl1)
		return "WSL 1 has no Linux kernel. In Windows, run: wsl --set-version DISTRIBUTION "
		       "2";
	if (found->namespaces_off || errnum == ENOSPC)
		return "User namespaces are off or used up. Run: sudo sysctl "
		       "user.max_user_namespaces=15000 "
		       "(on older Debian also kernel.unprivileged_userns_clone=1)";
	if (found->in_container)
		return "The container forbids it. Start it with Docker's --security-opt "
		       "seccomp=unconfined "
		       "--security-opt apparmor=unconfined --security-opt systempaths=unconfined";
	if (errnum == ENOSYS)
		return "The sandbox needs Linux 5.14 or later. On WSL 2, run in Windows: wsl "
		       "--update";
	return NULL;
}

static char *apparmor_remedy(const char *profile)
{
	auto_free char *word =
		text_shell_word(str_or(profile, "PREFIX/share/sessions/apparmor/sessions"));

	return str_format("Load the AppArmor profile that allows user namespaces for this program: "
			  "sudo cp %s /etc/apparmor.d/ && "
			  "sudo apparmor_parser -r /etc/apparmor.d/sessions",
			  word);
}

char *feature_remedy(const struct surroundings *found, int errnum, const char *profile)
{
	const char *remedy = kernel_remedy(found, errnum);

	if (!remedy && found->apparmor_restricts)
		return apparmor_remedy(profile);
	return str_dup(str_or(remedy, "A security policy, a container or an outer sandbox forbids "
				      "it. Run sessions outside that."));
}

/* The profile's path, below the install prefix or in the build folder. NULL if it is missing. */
static char *find_apparmor_profile(void)
{
	auto_free char *self = path_self();
	auto_free char *folder = path_dirname(str_or(self, "/"));
	auto_free char *built = path_join(folder, "apparmor/sessions");
	auto_free char *installed = path_join(folder, DATA_FROM_BIN "/sessions/apparmor/sessions");

	return realpath(fs_exists(AT_FDCWD, built) ? built : installed, NULL);
}

char *feature_remedy_here(int errnum)
{
	auto_free char *profile = find_apparmor_profile();
	struct surroundings found;

	surroundings_read(&found);
	return feature_remedy(&found, errnum, profile);
}
