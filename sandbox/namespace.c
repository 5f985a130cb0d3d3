#include "sandbox/namespace.h"

#include <linux/capability.h>
#include <linux/securebits.h>
#include <net/if.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "sandbox/features.h"

int namespace_explain_refusal(struct error *err)
{
	auto_free char *remedy = feature_remedy_here(err->errnum);

	error_append(err, "%s", remedy);
	return err_hint(err, "To work with no confinement at all: sessions new --no-sandbox");
}

static int write_setting(const char *path, const char *text, struct error *err)
{
	auto_close int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || fs_write_fd(fd, text, strlen(text)) < 0)
		return err_sys(err, "cannot write %s", path);
	return 0;
}

static int raise_loopback(struct error *err)
{
	auto_close int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK };

	if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &request) < 0)
		return err_sys(err, "cannot bring up the loopback interface");
	return 0;
}

int namespace_enter(struct error *err)
{
	auto_free char *users = str_format("%u %u 1", geteuid(), geteuid());
	auto_free char *groups = str_format("%u %u 1", getegid(), getegid());

	if (unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS |
		    CLONE_NEWNET) < 0) {
		error_set_errno(err, "cannot create namespaces");
		return namespace_explain_refusal(err);
	}
	/* AppArmor lets the namespaces be made, and refuses only these first uses of them. */
	if (write_setting("/proc/self/setgroups", "deny", err) < 0 ||
	    write_setting("/proc/self/uid_map", users, err) < 0 ||
	    write_setting("/proc/self/gid_map", groups, err) < 0 || raise_loopback(err) < 0)
		return namespace_explain_refusal(err);
	return 0;
}

int namespace_drop_privileges(struct error *err)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { { 0 } };

	/* The kernel may know more capabilities than our headers do. */
	for (unsigned long number = 0; prctl(PR_CAPBSET_READ, number, 0, 0, 0) >= 0; number++)
		if (prctl(PR_CAPBSET_DROP, number, 0, 0, 0) < 0)
			return err_sys(err, "cannot drop capabilities");
	if (prctl(PR_SET_SECUREBITS, SECBIT_NOROOT | SECBIT_NOROOT_LOCKED, 0, 0, 0) < 0 ||
	    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0) < 0 ||
	    syscall(SYS_capset, &header, none) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return err_sys(err, "cannot drop capabilities");
	return 0;
}
